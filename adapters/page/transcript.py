"""What the chat shows, held in bounded memory, and a feed of its changes for each open tab."""

import asyncio
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field

from deadpan.adapters.page.uploads import media_type
from deadpan.bot.events import Button, Person

MAX_ENTRIES = 300
MAX_STORED_BYTES = 200_000_000
MAX_BACKLOG = 1000

Json = dict[str, object]


def new_id() -> str:
    return secrets.token_hex(12)


@dataclass
class Entry:
    author: Person
    text: str = field(default="", repr=False)
    files: dict[str, bytes] = field(default_factory=dict, repr=False)
    card_alt_text: str = field(default="", repr=False)
    """Set when the entry's one file is a card."""
    reply_to: str | None = None
    about_picture: str | None = None
    asker: Person | None = None
    command: str = ""
    argument: str = field(default="", repr=False)
    buttons: Sequence[Button] = ()
    links: Sequence[tuple[str, str]] = ()
    """Each is a label and an entry's id."""
    only_for: Person | None = None
    reactions: dict[str, list[Person]] = field(default_factory=dict)
    edited: bool = False
    jobs_running: int = 0
    id: str = field(default_factory=new_id)
    sent_at: float = field(default_factory=time.time)

    def to_json(self) -> Json:
        return {
            "id": self.id,
            "author": self.author.id,
            "sentAt": self.sent_at,
            "text": self.text,
            "pictures": [{"id": id_, "type": media_type(data), "size": len(data)} for id_, data in self.files.items()],
            "cardAltText": self.card_alt_text,
            "replyTo": self.reply_to,
            "aboutPicture": self.about_picture,
            "asker": self.asker and self.asker.id,
            "command": self.command,
            "argument": self.argument,
            "buttons": [asdict(button) for button in self.buttons],
            "links": [{"label": label, "entry": entry} for label, entry in self.links],
            "onlyFor": self.only_for and self.only_for.id,
            "reactions": {emoji: [p.id for p in people] for emoji, people in self.reactions.items() if people},
            "edited": self.edited,
            "working": self.jobs_running > 0,
        }


class Transcript:
    def __init__(self, on_removed: Callable[[str], None]) -> None:
        self._on_removed = on_removed
        self._entries: dict[str, Entry] = {}
        self._feeds: set[asyncio.Queue[Json]] = set()

    def get(self, entry_id: str | None) -> Entry | None:
        return self._entries.get(entry_id or "")

    def file(self, file_id: str) -> bytes | None:
        return next((entry.files[file_id] for entry in self._entries.values() if file_id in entry.files), None)

    def add(self, entry: Entry) -> None:
        self._entries[entry.id] = entry
        self.changed(entry)
        self.trim()

    def trim(self) -> None:
        while len(self._entries) > MAX_ENTRIES:
            self.remove(next(iter(self._entries.values())))
        while sum(len(data) for kept in self._entries.values() for data in kept.files.values()) > MAX_STORED_BYTES:
            self.remove(next(kept for kept in self._entries.values() if kept.files))

    def changed(self, entry: Entry) -> None:
        """An entry that was removed meanwhile stays removed."""
        if entry.id in self._entries:
            self._publish({"type": "put", "entry": entry.to_json()})

    def remove(self, entry: Entry) -> None:
        if self._entries.pop(entry.id, None):
            entry.files.clear()
            self._publish({"type": "remove", "id": entry.id})
            self._on_removed(entry.id)

    @contextmanager
    def feed(self) -> Iterator[asyncio.Queue[Json]]:
        """A snapshot, then every change."""
        feed: asyncio.Queue[Json] = asyncio.Queue()
        feed.put_nowait(self._snapshot())
        self._feeds.add(feed)
        try:
            yield feed
        finally:
            self._feeds.discard(feed)

    def _snapshot(self) -> Json:
        return {"type": "snapshot", "entries": [entry.to_json() for entry in self._entries.values()]}

    def _publish(self, change: Json) -> None:
        for feed in self._feeds:
            if feed.qsize() < MAX_BACKLOG:
                feed.put_nowait(change)
                continue
            # A tab that stopped reading starts afresh, so that its backlog stays bounded.
            while not feed.empty():
                feed.get_nowait()
            feed.put_nowait(self._snapshot())
