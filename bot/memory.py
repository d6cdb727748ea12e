"""What was said lately. It is bounded in size and age, and never written to disk."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from cachetools import TTLCache

from deadpan.bot.config import BotSettings
from deadpan.bot.events import Chat, Message, Person, Place, Reaction

MAX_PLACES = 1000
MAX_MESSAGES = 100
MAX_PICTURE_POSTS = 10
MAX_TEXT_LENGTH = 500
MAX_LAUGHS = 50
PAUSE_BETWEEN_CONVERSATIONS = 30 * 60


def gap_for(message: Message) -> Message:
    """Stands in for a message that may not be read, so that laughter at it is not credited to the one before."""
    return Message(message.id, message.place, Person(None, "", is_bot=True), message.sent_at)


@dataclass
class Room:
    messages: dict[str, Message] = field(default_factory=dict)
    picture_posts: dict[str, Message] = field(default_factory=dict)
    laughs: dict[str, set[tuple[str | None, str]]] = field(default_factory=dict)
    flagged: bool = False
    """The current conversation has had its flag."""
    fame: dict[str, int] = field(default_factory=dict)
    """The counts that the hall of fame has on record."""

    def laughers(self, message_id: str) -> set[str | None]:
        return {person for person, _ in self.laughs.get(message_id, ())}


class Memory:
    def __init__(self, settings: BotSettings) -> None:
        self._settings = settings
        self._rooms: TTLCache[Place, Room] = TTLCache(MAX_PLACES, settings.memory_hours * 3600)

    def room(self, place: Place) -> Room:
        room = self._rooms[place] = self._rooms.get(place) or Room()
        self._trim(room)
        return room

    def find(self, place: Place, message_id: str) -> Message | None:
        return self.room(place).messages.get(message_id) if place in self._rooms else None

    def keep(self, message: Message) -> None:
        room = self.room(message.place)
        last = next(reversed(room.messages.values()), None)
        if last is None or message.sent_at - last.sent_at > PAUSE_BETWEEN_CONVERSATIONS:
            room.flagged = False
        room.messages[message.id] = replace(message, text=message.text[:MAX_TEXT_LENGTH])

    def keep_picture_post(self, message: Message) -> None:
        self.room(message.place).picture_posts[message.id] = replace(message, text=message.text[:MAX_TEXT_LENGTH])

    def keep_encodings(self, messages: Sequence[Message], encodings: Sequence[bytes]) -> None:
        for message, encoding in zip(messages, encodings, strict=True):
            # It may have been edited, deleted or forgotten while the model was reading.
            if (kept := self.find(message.place, message.id)) and kept.text == message.text:
                self._rooms[message.place].messages[message.id] = replace(kept, encoding=encoding)

    def note_laugh(self, reaction: Reaction) -> None:
        room = self.room(reaction.place)
        message = room.messages.get(reaction.message_id)
        if message is None or message.author.id == reaction.person.id:
            return
        laughs = room.laughs.setdefault(message.id, set())
        if not reaction.added:
            laughs.discard((reaction.person.id, reaction.emoji))
        elif len(laughs) < MAX_LAUGHS:
            laughs.add((reaction.person.id, reaction.emoji))

    def messages(self, place: Place) -> list[Message]:
        room = self.room(place)
        return [replace(message, laughs=len(room.laughers(message.id))) for message in room.messages.values()]

    def latest_picture_post(self, place: Place) -> Message | None:
        return next(reversed(self.room(place).picture_posts.values()), None)

    def album(self, message: Message) -> list[Message]:
        posts = self.room(message.place).picture_posts.values()
        return [post for post in posts if message.album and post.album == message.album] or [message]

    def place_of(self, chat: Chat, message_id: str) -> Place | None:
        rooms = self._rooms.items()
        return next((place for place, room in rooms if place.chat == chat and message_id in room.messages), None)

    def forget(self, chat: Chat, is_gone: Callable[[Message], bool]) -> None:
        for room in self._rooms_of(chat):
            for message in filter(is_gone, list(room.messages.values())):
                room.messages[message.id] = gap_for(message)
                room.laughs.pop(message.id, None)
            for message in filter(is_gone, list(room.picture_posts.values())):
                del room.picture_posts[message.id]

    def forget_laughs(self, chat: Chat, person: Person) -> None:
        for room in self._rooms_of(chat):
            for laughs in room.laughs.values():
                laughs.difference_update([laugh for laugh in laughs if laugh[0] == person.id])

    def sweep(self) -> None:
        self._rooms.expire()
        for room in self._rooms.values():
            self._trim(room)

    def _rooms_of(self, chat: Chat) -> list[Room]:
        return [room for place, room in self._rooms.items() if place.chat == chat]

    def _trim(self, room: Room) -> None:
        for kept, limit, seconds in (
            (room.messages, MAX_MESSAGES, self._settings.memory_hours * 3600),
            (room.picture_posts, MAX_PICTURE_POSTS, self._settings.picture_minutes * 60),
        ):
            while kept and (len(kept) > limit or next(iter(kept.values())).sent_at < time.time() - seconds):
                del kept[next(iter(kept))]
        for notes in (room.laughs, room.fame):
            for message_id in notes.keys() - room.messages.keys():
                del notes[message_id]
