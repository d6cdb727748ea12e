"""Turns the transcript's entries into the bot's messages."""

from dataclasses import dataclass

from deadpan.adapters.page.people import PLACE
from deadpan.adapters.page.transcript import Entry, Transcript
from deadpan.bot.events import Message, Picture
from deadpan.inference.types import Refusal


@dataclass(frozen=True)
class Fetch:
    """Holds an id and no bytes, so that a deleted picture is freed even while the bot remembers its post."""

    transcript: Transcript
    file_id: str

    async def __call__(self) -> bytes:
        data = self.transcript.file(self.file_id)
        if data is None:
            raise Refusal("That picture is gone. Send it again.")
        return data


def to_message(transcript: Transcript, entry: Entry, only_picture: str | None = None) -> Message:
    pictures = [
        Picture(Fetch(transcript, file_id), len(data))
        for file_id, data in entry.files.items()
        if only_picture in (None, file_id) and not entry.card_alt_text
    ]
    return Message(entry.id, PLACE, entry.author, entry.sent_at, entry.text, pictures, entry.reply_to)


def first_file_id(message: Message) -> str | None:
    return next((picture.fetch.file_id for picture in message.pictures if isinstance(picture.fetch, Fetch)), None)
