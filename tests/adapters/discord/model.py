"""What the fake Discord holds, and how each thing looks on the wire."""

import asyncio
import itertools
import mimetypes
import re
import secrets
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

DISCORD_EPOCH_MS = 1_420_070_400_000
TEXT, DM, THREAD, PRIVATE_THREAD, FORUM = 0, 1, 11, 12, 15
EPHEMERAL, LOADING, SILENT = 1 << 6, 1 << 7, 1 << 12
MANAGE_GUILD, ADD_REACTIONS, VIEW_CHANNEL, SEND_MESSAGES = 1 << 5, 1 << 6, 1 << 10, 1 << 11
ATTACH_FILES, READ_HISTORY, SEND_IN_THREADS = 1 << 15, 1 << 16, 1 << 38
INVITED = VIEW_CHANNEL | SEND_MESSAGES | SEND_IN_THREADS | ATTACH_FILES | READ_HISTORY | ADD_REACTIONS
MANAGE_MESSAGES = 1 << 13
SPOILER_CHANNEL = 1 << 21
LONG_AGO = "2020-01-01T00:00:00+00:00"

_counter = itertools.count()


def snowflake():
    return str((int(time.time() * 1000) - DISCORD_EPOCH_MS) << 22 | next(_counter) % 2**22)


@dataclass(eq=False)
class User:
    name: str
    is_admin: bool = False
    is_bot: bool = False
    is_moderator: bool = False
    roles: tuple[str, ...] = ()
    id: str = field(default_factory=snowflake)

    def payload(self):
        return {"id": self.id, "username": self.name, "discriminator": "0", "avatar": None, "bot": self.is_bot}

    def member_payload(self):
        permissions = INVITED | (MANAGE_GUILD if self.is_admin else 0) | (MANAGE_MESSAGES if self.is_moderator else 0)
        about = {"user": self.payload(), "roles": list(self.roles), "joined_at": LONG_AGO, "flags": 0}
        return about | {"permissions": str(permissions)}


@dataclass(eq=False)
class Channel:
    guild_id: str | None
    type: int = TEXT
    parent: "Channel | None" = None
    flags: int = 0
    bot_permissions: int = INVITED
    nsfw: bool = False
    denied_to_everyone: int = 0
    id: str = field(default_factory=snowflake)

    def address(self):
        return {"channel_id": self.id} | ({"guild_id": self.guild_id} if self.guild_id else {})

    def payload(self):
        if self.type == DM:
            return {"id": self.id, "type": DM, "recipients": []}
        payload = {"id": self.id, "guild_id": self.guild_id, "type": self.type, "name": "chat", "flags": self.flags}
        if not self.parent:
            overwrite = {"id": self.guild_id, "type": 0, "allow": "0", "deny": str(self.denied_to_everyone)}
            return payload | {"position": 0, "nsfw": self.nsfw, "permission_overwrites": [overwrite]}
        metadata = {"archived": False, "auto_archive_duration": 60, "archive_timestamp": LONG_AGO}
        counts = {"message_count": 0, "member_count": 0}
        return payload | counts | {"parent_id": self.parent.id, "owner_id": "1", "thread_metadata": metadata}


@dataclass(eq=False)
class File:
    name: str
    data: bytes
    origin: str
    alt_text: str | None = None
    id: str = field(default_factory=snowflake)
    signature: str = field(default_factory=secrets.token_hex)
    downloads: int = 0

    @property
    def url(self):
        return f"{self.origin}/files/{self.id}?hm={self.signature}"

    def expire_address(self):
        self.signature = secrets.token_hex()

    def payload(self):
        about = {"id": self.id, "filename": self.name, "content_type": mimetypes.guess_type(self.name)[0]}
        return about | {"size": len(self.data), "url": self.url, "proxy_url": self.url}


@dataclass(eq=False)
class Post:
    channel: Channel
    author: User
    content: str = ""
    files: list[File] = field(default_factory=list)
    embeds: list[dict] = field(default_factory=list)
    components: list[dict] = field(default_factory=list)
    flags: int = 0
    reply_to: "Post | None" = None
    forward_of: "Post | None" = None
    interaction: "Interaction | None" = None
    reactions: dict[str, set[User]] = field(default_factory=dict)
    id: str = field(default_factory=snowflake)

    @property
    def text(self):
        """The content without its small print or markdown's backslashes."""
        return re.sub(r"\\(.)", r"\1", self.content.partition("\n-# ")[0])

    @property
    def buttons(self):
        return {item.get("label", "Roles"): item for row in self.components for item in row["components"]}

    @property
    def is_private(self):
        return bool(self.flags & EPHEMERAL)

    @property
    def link(self):
        return f"https://discord.com/channels/{self.channel.guild_id or '@me'}/{self.channel.id}/{self.id}"

    def payload(self, bot, *, with_content=True):
        payload = self._body() | {"id": self.id, "channel_id": self.channel.id, "author": self.author.payload()}
        payload["reactions"] = [
            {"emoji": {"id": None, "name": emoji}, "count": len(users), "me": bot in users}
            for emoji, users in self.reactions.items()
            if users
        ]
        if self.reply_to:
            payload |= {"type": 19, "message_reference": self.reply_to._reference()}
        if self.forward_of:
            payload["message_reference"] = self.forward_of._reference() | {"type": 1}
            payload["message_snapshots"] = [{"message": self.forward_of._body()}]
        if self.interaction:
            user = self.interaction.user.payload()
            payload |= {"type": 20, "interaction_metadata": {"id": self.interaction.id, "type": 2, "user": user}}
        if not (with_content or self.author is bot or self.channel.type == DM):
            payload |= {"content": "", "attachments": [], "embeds": [], "message_snapshots": []}
        return payload

    def _reference(self):
        return self.channel.address() | {"message_id": self.id}

    def _body(self):
        sent_at = datetime.fromtimestamp(((int(self.id) >> 22) + DISCORD_EPOCH_MS) / 1000, UTC)
        return {
            "type": 0,
            "content": self.content,
            "attachments": [file.payload() for file in self.files],
            "embeds": self.embeds,
            "components": self.components,
            "flags": self.flags,
            "mentions": [],
            "mention_roles": [],
            "timestamp": sent_at.isoformat(),
            "edited_timestamp": None,
        }


@dataclass(eq=False)
class Interaction:
    user: User
    channel: Channel
    pressed: Post | None = None
    id: str = field(default_factory=snowflake)
    token: str = field(default_factory=secrets.token_hex)
    started_at: float = field(default_factory=time.monotonic)
    acknowledged_after: float | None = None
    is_expired: bool = False
    original: Post | None = None
    followups: list[Post] = field(default_factory=list)
    event: dict = field(default_factory=dict, repr=False)

    async def answer(self, seconds=10):
        """Wait for the message that the member ends up reading."""
        async with asyncio.timeout(seconds):
            while not (post := self._settled()):
                await asyncio.sleep(0.005)
        return post

    def _settled(self):
        post = self.original
        if self.followups:
            return self.followups[-1]
        if post is None or post.flags & LOADING or post.content == "…":
            return None
        return None if any(button.get("disabled") for button in post.buttons.values()) else post
