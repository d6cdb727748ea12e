"""Reads conversations from files: JSON Lines, or a chat's export, which is streamed."""

import codecs
import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, BinaryIO, TextIO

import ijson
from pydantic import NonNegativeInt, ValidationError

from deadpan.adapters.exports import PLACE, DiscordMessage, Record, TelegramMessage
from deadpan.bot.events import Message, Person
from deadpan.bot.ranking import split_conversations
from deadpan.inference.types import Refusal

MAX_LINES_BYTES = 200_000_000

Event = tuple[str, str, Any]
Shape = type[DiscordMessage] | type[TelegramMessage]


@dataclass(frozen=True)
class Thread:
    id: Any
    messages: list[Message]


class PlainMessage(Record):
    speaker: str
    text: str | None
    laughs: NonNegativeInt | None = None


class PlainThread(Record):
    id: Any
    messages: list[PlainMessage]

    def translate(self) -> Thread:
        messages = [
            Message(str(index), PLACE, Person(one.speaker, one.speaker), 0, one.text or "", laughs=one.laughs or 0)
            for index, one in enumerate(self.messages)
        ]
        return Thread(self.id, messages)


def read_threads(file: BinaryIO) -> Iterator[Thread | Refusal]:
    """Each thread in order, or why it could not be read. A bad line does not stop the ones after it."""
    text = io.TextIOWrapper(file, "utf-8-sig")
    try:
        shape = _export_shape(file)
        yield from _read_export(file, shape) if shape else _read_lines(file, text)
    except UnicodeDecodeError:
        yield Refusal("The file is not UTF-8 text. Save it as UTF-8.")
    except ijson.JSONError:
        yield Refusal("The rest of the export is cut off, or is not valid JSON in UTF-8.")
    except Refusal as refusal:
        yield refusal
    finally:
        text.detach()  # The file is the caller's to close.


def _events(file: BinaryIO) -> Iterator[Event]:
    file.seek(0)
    file.seek(len(codecs.BOM_UTF8) if file.read(3) == codecs.BOM_UTF8 else 0)
    events: Iterator[Event] = ijson.parse(file)
    return events


def _export_shape(file: BinaryIO) -> Shape | None:
    """An export is one object, whose messages have times where a plain thread's have a speaker."""
    keys = set()
    try:
        for path, event, value in _events(file):
            if event == "map_key":
                keys.add(f"{path}.{value}")
            if ".chats" in keys:
                raise Refusal("This is a whole Telegram account. Export one chat instead.")
            if event == "start_array" and not path:
                return None
            if (path, event) in {("messages.item", "end_map"), ("", "end_map")}:
                break
    except ijson.JSONError:
        pass  # If it was meant as JSON Lines, their reader names the place.
    if ".messages" not in keys or "messages.item.speaker" in keys:
        return None
    if keys & {".guild", "messages.item.timestamp"}:
        return DiscordMessage
    return TelegramMessage if keys & {".type", "messages.item.date"} else None


def _read_export(file: BinaryIO, shape: Shape) -> Iterator[Thread]:
    def messages() -> Iterator[Message]:
        for index, item in enumerate(ijson.items(_events(file), "messages.item")):
            try:
                yield shape.model_validate(item).translate()
            except ValidationError as error:
                raise _refusal_for(error, "messages", index) from None

    return (Thread(talk[0].id, talk) for talk in split_conversations(messages()))


def _refusal_for(error: ValidationError, *under: object) -> Refusal:
    problem = error.errors()[0]
    return Refusal(f"{'.'.join(map(str, chain(under, problem['loc'])))}: {problem['msg']}")


def _parse(document: object) -> list[Thread]:
    if isinstance(document, list) and document and all(isinstance(item, dict) for item in document):
        return [thread for item in document for thread in _parse(item)]
    if not isinstance(document, dict):
        raise Refusal('expected an object like {"id": ..., "messages": [...]}')
    try:
        return [PlainThread.model_validate(document).translate()]
    except ValidationError as error:
        raise _refusal_for(error) from None


def _read_lines(file: BinaryIO, text: TextIO) -> Iterator[Thread | Refusal]:
    if file.seek(0, 2) > MAX_LINES_BYTES:
        raise Refusal(f"The file is over {MAX_LINES_BYTES // 1_000_000} MB. Split it.")
    file.seek(0)
    lines = ((n, line) for n, line in enumerate(text, 1) if line.strip())
    if not (first := next(lines, None)):
        raise Refusal("The file is empty.")
    is_one_document = first[1].strip() in {"{", "["}
    if is_one_document:
        first = first[0], first[1] + text.read()
    for number, document in chain([first], lines):
        try:
            yield from _parse(json.loads(document.rstrip()))
        except json.JSONDecodeError as error:
            yield Refusal(f"line {number + error.lineno - 1}: not valid JSON ({error.msg}, column {error.colno})")
        except (Refusal, RecursionError, ValueError) as cause:
            yield Refusal(str(cause) if is_one_document else f"line {number}: {cause}")
