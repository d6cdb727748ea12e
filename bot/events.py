"""The whole contract between an adapter and the bot. Ids are strings, and all text is plain text."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Protocol


@dataclass(frozen=True)
class Chat:
    """Where settings and consent apply: a Discord server or DM, a Telegram chat."""

    platform: str
    id: str
    asks_consent: bool = False
    """Members must opt in before they are read. Otherwise they are read until they opt out."""


@dataclass(frozen=True)
class Place:
    """Where one conversation happens: a channel, thread or topic. `channel` is empty in an undivided chat."""

    chat: Chat
    channel: str = ""
    is_thread: bool = field(default=False, compare=False)
    """It has a single subject, so its pauses do not start a new conversation."""


@dataclass(frozen=True)
class Person:
    id: str | None
    """None for a sender who stands for many people, such as an anonymous admin. Nobody can consent for them."""
    name: str
    is_bot: bool = False


@dataclass(frozen=True)
class Picture:
    """A handle. Nothing is downloaded until `fetch` is awaited; it raises Refusal if the file is gone."""

    fetch: Callable[[], Awaitable[bytes]]
    size: int | None = None
    spoiler: bool = False
    fetch_largest: Callable[[], Awaitable[bytes]] | None = None
    """For a card, where `fetch` gives a reduced copy that is enough for the models."""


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


@dataclass(frozen=True)
class Press:
    place: Place
    author: Person
    action: str
    """The pressed Button's action."""


@dataclass(frozen=True)
class Button:
    label: str
    action: str
    """At most 56 ASCII characters, which leaves an adapter room for a prefix. It may come back after a restart."""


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
    """At most five."""
    links: Sequence[Link] = ()
    """Shown one to a line under the text, each leading to its message where the platform can do that."""
    about: Message | None = None
    """Show this as a reply to that message, where the platform can."""
    private: bool = False
    """Only the asker needs it: ephemeral, or a pop-up after a press, where the platform can."""
    spoiler: bool = False
    card: Card | None = None
    """Only in an edit. It replaces any picture that the message had, so a reply holds one card and takes it along."""


class Responder(Protocol):
    """Answers one command or press. The bot calls `send` or `edit` once, or not at all for a repeat."""

    def working(self) -> AbstractAsyncContextManager[object]:
        """Acknowledge at once and show a typing or thinking state. Entered before anything slow."""

    async def is_admin(self) -> bool: ...

    async def send(self, reply: Reply) -> None: ...

    async def edit(self, reply: Reply) -> None:
        """Replace the message whose button was pressed. Called for presses only.

        Raise Refusal if the reply's card cannot be shown. The bot then calls `send` with the reason.
        """

    async def history(self) -> Sequence[Message] | None:
        """The place's latest messages, oldest first, or None where the platform keeps them from bots."""


class Outbox(Protocol):
    """What the bot may do unasked."""

    async def reply_quietly(self, message: Message, text: str) -> None: ...

    async def flag(self, message: Message) -> None:
        """Mark the message with a reaction."""
