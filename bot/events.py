"""The whole contract between an adapter and the bot. Ids are strings, and all text is plain text."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Protocol

from deadpan.inference.types import Refusal


@dataclass(frozen=True)
class Chat:
    """Where settings and consent apply: a Discord server or DM, a Telegram chat."""

    platform: str
    id: str
    asks_consent: bool = False
    """Members must opt in before they are read. Otherwise they are read until they opt out."""
    is_private: bool = field(default=False, compare=False)
    """One person and the bot."""
    has_roles: bool = field(default=False, compare=False)
    """Members have roles, so moderators can have a channel of their own."""

    @property
    def name(self) -> str:
        return f"{self.platform}:{self.id}"

    @property
    def lane(self) -> int:
        """Its place in the models' queue. A string's hash is salted anew in each process, so it names no chat."""
        return hash(self.name)


@dataclass(frozen=True)
class Place:
    """Where one conversation happens: a channel, thread or topic. `channel` is empty in an undivided chat."""

    chat: Chat
    channel: str = ""
    is_thread: bool = field(default=False, compare=False)
    """It has a single subject, so its pauses do not start a new conversation."""
    parent: str = field(default="", compare=False)
    """The channel that a thread belongs to."""
    is_restricted: bool = field(default=False, compare=False)
    """Age-restricted, or hidden from some members, so nothing of it may show elsewhere."""

    @property
    def home_channel(self) -> str:
        """The channel whose settings apply."""
        return self.parent or self.channel


@dataclass(frozen=True)
class Person:
    id: str | None
    """None for a sender who stands for many people, such as an anonymous admin. Nobody can consent for them."""
    name: str
    is_bot: bool = False
    roles: frozenset[str] = field(default=frozenset(), compare=False)
    """Needed only for whoever sends a command or presses a button."""


NOBODY = Person(None, "Someone")


class Rank(IntEnum):
    MEMBER = 0
    MODERATOR = 1
    """May remove any reply, and block members and hashtags."""
    ADMIN = 2


@dataclass(frozen=True)
class Picture:
    """A handle. Nothing is downloaded until `fetch` is awaited; it raises Refusal if the file is gone."""

    fetch: Callable[[], Awaitable[bytes]]
    size: int | None = None
    spoiler: bool = False
    fetch_largest: Callable[[], Awaitable[bytes]] | None = None
    """For a card, where `fetch` gives a reduced copy that is enough for the models."""
    outlives_post: bool = False
    """The bot is not told when the post is deleted, and the file still downloads."""


@dataclass(frozen=True)
class Message:
    id: str
    place: Place
    author: Person
    sent_at: float
    """Unix time."""
    text: str = field(default="", repr=False)
    pictures: Sequence[Picture] = ()
    reply_to: str | None = None
    album: str | None = None
    link: str | None = None
    laughs: int = 0
    """People who reacted with laughter, where the platform gives a count (see `laughter.is_laughing_emoji`)."""
    encoding: bytes = field(default=b"", repr=False, compare=False)
    """What the model made of the text. It lives and goes with the remembered message."""


@dataclass(frozen=True)
class Reaction:
    place: Place
    message_id: str
    person: Person
    emoji: str
    added: bool


@dataclass(frozen=True)
class Command:
    id: str
    """Unique in its place. A command whose id was seen before is ignored."""
    place: Place
    author: Person
    name: str
    """A key of `commands.COMMANDS`."""
    argument: str = field(default="", repr=False)
    own_post: Message | None = None
    """The picture that came with the command itself, as an attachment or under its caption."""
    pointed_at: Message | None = None
    """The message that the command replied to, or was chosen from a menu on."""
    choice: str | None = None
    """The heat or form, where it has a field of its own; empty if left blank. With None it may lead `argument`."""
    member: Person | None = None
    """Whom the command names, where it has a field for that."""


@dataclass(frozen=True)
class Press:
    id: str
    """As for a Command."""
    author: Person
    action: str
    """The action of the pressed Button or RolePicker."""
    message: Message
    """The bot's message that was pressed."""
    values: Sequence[str] = ()
    """The roles that were picked."""
    is_offered: bool = True
    """False if that message shows no such button. On some platforms a client can send any action."""

    @property
    def place(self) -> Place:
        return self.message.place


@dataclass(frozen=True)
class Button:
    label: str
    action: str
    """At most 56 ASCII characters, which leaves an adapter room for a prefix. It may come back after a restart."""


@dataclass(frozen=True)
class RolePicker:
    label: str
    action: str
    chosen: Sequence[str]


@dataclass(frozen=True)
class Link:
    label: str
    message: Message


@dataclass(frozen=True)
class Card:
    """A photo with its poem. Never report one back as a Picture: the photo's owner could not opt out of that."""

    jpeg: bytes = field(repr=False)
    alt_text: str = field(repr=False)


@dataclass(frozen=True)
class Reply:
    text: str
    buttons: Sequence[Button] = ()
    """At most ten."""
    links: Sequence[Link] = ()
    """Shown one to a line under the text, each leading to its message where the platform can do that."""
    about: Message | None = None
    """Show this as a reply to that message, where the platform can."""
    private: bool = False
    """Only the asker needs it: ephemeral, or a pop-up after a press, where the platform can."""
    spoiler: bool = False
    card: Card | None = None
    """Only in an edit. It replaces any picture that the message had, so a reply holds one card and takes it along."""
    role_picker: RolePicker | None = None
    """Only in an edit, and only where the chat has roles."""


class Undelivered(Refusal):
    """The platform did not take something. `needs` names what an admin could grant, as in "I need ..."."""

    def __init__(self, reason: str, needs: str = "") -> None:
        super().__init__(reason)
        self.needs = needs


class Outbox(Protocol):
    """What the bot may do unasked. All but `tell_admins` raise Undelivered."""

    async def post(self, place: Place, reply: Reply) -> None: ...

    async def reply_quietly(self, message: Message, reply: Reply) -> None: ...

    async def flag(self, message: Message) -> None:
        """Mark the message with a reaction."""

    async def tell_admins(self, place: Place, reply: Reply, channel: str) -> bool:
        """Say which place it is about, in `channel` if there is one, or else privately. Return whether it arrived."""


class Responder(Protocol):
    """Answers one command or press. `send`, `edit` and `remove` raise Undelivered.

    The bot calls one of them, or none for a repeat. If something fails after that, it calls `send` with the reason.
    """

    @property
    def outbox(self) -> Outbox: ...

    def working(self) -> AbstractAsyncContextManager[object]:
        """Acknowledge at once and show a typing or thinking state. Entered before anything slow."""

    async def rank(self) -> Rank: ...

    async def send(self, reply: Reply) -> None: ...

    async def edit(self, reply: Reply) -> None:
        """Replace the message whose button was pressed."""

    async def remove(self) -> None:
        """Delete the message whose button was pressed."""

    async def history(self) -> Sequence[Message] | None:
        """The place's latest messages, oldest first, or None where the platform keeps them from bots."""
