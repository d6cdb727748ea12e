"""The messages of Telegram Desktop's and DiscordChatExporter's JSON exports."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt

from deadpan.bot.events import Chat, Message, Person, Picture, Place
from deadpan.bot.laughter import is_laughing_emoji
from deadpan.inference.types import Refusal

PLACE = Place(Chat("file", ""))


async def _not_included() -> bytes:
    raise Refusal("An export's pictures are not read.")


class Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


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
