"""Reads conversations from files: JSON Lines, Telegram Desktop exports and DiscordChatExporter exports."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, ValidationError

from deadpan.bot.events import Chat, Message, Person, Picture, Place
from deadpan.bot.laughter import is_laughing_emoji
from deadpan.bot.ranking import split_conversations
from deadpan.inference.types import Refusal

MAX_FILE_BYTES = 200_000_000
PLACE = Place(Chat("file", ""))


@dataclass(frozen=True)
class Thread:
    id: Any
    messages: list[Message]


async def _not_included() -> bytes:
    raise Refusal("An export's pictures are not read.")


class Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


class PlainMessage(Record):
    speaker: str
    text: str | None
    laughs: NonNegativeInt | None = None


class PlainThread(Record):
    id: Any
    messages: list[PlainMessage]

    def threads(self) -> list[Thread]:
        messages = [
            Message(str(index), PLACE, Person(one.speaker, one.speaker), 0, one.text or "", laughs=one.laughs or 0)
            for index, one in enumerate(self.messages)
        ]
        return [Thread(self.id, messages)]


class TelegramSpan(Record):
    text: str


class TelegramReaction(Record):
    emoji: str = ""
    count: NonNegativeInt


class TelegramMessage(Record):
    id: str
    type: str = "message"
    date: datetime | None = None
    date_unixtime: int | None = None
    sender: str | None = Field(default=None, alias="from")
    from_id: str | None = None
    text: str | list[str | TelegramSpan] = ""
    photo: str | None = None
    reply_to_message_id: str | None = None
    reactions: list[TelegramReaction] = []

    def translate(self) -> Message:
        return Message(
            self.id,
            PLACE,
            Person(self.from_id or self.sender, self.sender or "Deleted account", is_bot=self.type != "message"),
            self.date_unixtime or (self.date.timestamp() if self.date else 0),
            self.text
            if isinstance(self.text, str)
            else "".join(s if isinstance(s, str) else s.text for s in self.text),
            [Picture(_not_included)] if self.photo else [],
            self.reply_to_message_id,
            laughs=max((one.count for one in self.reactions if is_laughing_emoji(one.emoji)), default=0),
        )


class DiscordAuthor(Record):
    id: str
    name: str
    nickname: str | None = None
    is_bot: bool = Field(default=False, alias="isBot")


class DiscordEmoji(Record):
    name: str = ""


class DiscordReaction(Record):
    emoji: DiscordEmoji
    count: NonNegativeInt


class DiscordReference(Record):
    message_id: str | None = Field(default=None, alias="messageId")


class DiscordMessage(Record):
    id: str
    type: str = "Default"
    timestamp: datetime
    content: str = ""
    author: DiscordAuthor
    attachments: list[object] = []
    reference: DiscordReference | None = None
    reactions: list[DiscordReaction] = []

    def translate(self) -> Message:
        is_automatic = self.author.is_bot or self.type not in {"Default", "Reply"}
        return Message(
            self.id,
            PLACE,
            Person(self.author.id, self.author.nickname or self.author.name, is_automatic),
            self.timestamp.timestamp(),
            self.content,
            [Picture(_not_included)] if self.attachments else [],
            self.reference.message_id if self.reference else None,
            laughs=max((one.count for one in self.reactions if is_laughing_emoji(one.emoji.name)), default=0),
        )


class TelegramExport(Record):
    messages: list[TelegramMessage]

    def threads(self) -> list[Thread]:
        return _conversations([message.translate() for message in self.messages])


class DiscordExport(Record):
    messages: list[DiscordMessage]

    def threads(self) -> list[Thread]:
        return _conversations([message.translate() for message in self.messages])


def _conversations(messages: list[Message]) -> list[Thread]:
    return [Thread(conversation[0].id, conversation) for conversation in split_conversations(messages)]


def _parse(document: object) -> list[Thread]:
    if isinstance(document, list) and document and all(isinstance(item, dict) for item in document):
        return [thread for item in document for thread in _parse(item)]
    if not isinstance(document, dict):
        raise Refusal('expected an object like {"id": ..., "messages": [...]}')
    if "chats" in document:
        raise Refusal("this is a whole Telegram account. Export one chat instead.")
    shape = DiscordExport if "guild" in document else TelegramExport if _is_telegram(document) else PlainThread
    try:
        return shape.model_validate(document).threads()
    except ValidationError as error:
        problem = error.errors()[0]
        raise Refusal(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}") from None


def _is_telegram(document: dict[str, Any]) -> bool:
    messages = document.get("messages")
    first = messages[0] if isinstance(messages, list) and messages else None
    return "type" in document and isinstance(first, dict) and "speaker" not in first


def read_threads(path: Path) -> Iterator[Thread | Refusal]:
    """Each thread in order, or why it could not be read. A bad line does not stop the ones after it."""
    try:
        text = _read_text(path)
    except Refusal as refusal:
        yield refusal
        return
    lines = text.split("\n")
    # An export is one document spread over many lines.
    is_one_document = text.lstrip().partition("\n")[0].strip() in {"{", "["}
    for number, document in enumerate([text] if is_one_document else lines, 1):
        try:
            if document.strip():
                yield from _parse(json.loads(document))
        except json.JSONDecodeError as error:
            yield Refusal(f"line {number + error.lineno - 1}: not valid JSON ({error.msg}, column {error.colno})")
        except (Refusal, RecursionError, ValueError) as cause:
            yield Refusal(str(cause) if is_one_document else f"line {number}: {cause}")


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise Refusal(f"The file is over {MAX_FILE_BYTES // 1_000_000} MB. Export a shorter period.")
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise Refusal(error.strerror) from None
    except UnicodeDecodeError:
        raise Refusal("The file is not UTF-8 text. Save it as UTF-8.") from None
    if not text.strip():
        raise Refusal("The file is empty.")
    return text
