"""Settings, consent and counts in SQLite. It holds no messages, no pictures, and chats and members as keyed hashes."""

import hmac
import json
import math
import sqlite3
import time
from collections.abc import Collection
from contextlib import ExitStack, closing
from typing import Any, Self

from sqlite_utils import Database

from deadpan.bot.chat_settings import ChatSettings
from deadpan.bot.config import BotSettings
from deadpan.bot.events import NOBODY, Chat, Message, Person, Place
from deadpan.bot.schema import CHAT_TABLES, migrations
from deadpan.bot.storage_files import locate_files, read_key
from deadpan.inference.types import SetupError

DAY = 24 * 3600
FAME_SECONDS = 7 * DAY


class Store:
    def __init__(self, db: Database, key: bytes) -> None:
        self._db, self._key = db, key
        db.execute("pragma secure_delete = on")
        expected = self._digest("key check")
        # Before the migrations, which hash with the key.
        if any(row["digest"] != expected for row in db.table("key_check").rows):
            raise SetupError(
                "The key is not the one this database was made with, so its opt-outs cannot be read. "
                "Restore the right one, or set bot.key_file."
            )
        db.conn.create_function("digest", 1, self._digest)
        migrations.apply(db)
        db.execute("insert or ignore into key_check values (?)", [expected])

    @classmethod
    def open(cls, settings: BotSettings, *, as_copy: bool = False) -> Self:
        """A copy is in memory, so that its migrations cannot upset an older version that is running."""
        database, key_file = locate_files(settings)
        try:
            key = read_key(key_file, database)
            database.parent.mkdir(parents=True, exist_ok=True)
            with ExitStack() as on_failure:
                db = Database(memory=True) if as_copy else Database(database)
                on_failure.callback(db.close)
                if as_copy:
                    with closing(sqlite3.connect(database)) as original:
                        original.backup(db.conn)
                store = cls(db, key)
                on_failure.pop_all()
                return store
        except (OSError, sqlite3.Error) as error:
            raise SetupError(
                f"Could not open the database {database} with the key {key_file}: {error}. "
                "Check bot.database and bot.key_file."
            ) from None

    def close(self) -> None:
        self._db.close()

    def settings(self, place: Place) -> ChatSettings:
        """The chat's settings, under those of the place's channel."""
        query = "select name, value from options where chat = ? and channel in ('', ?) order by channel"
        rows = self._run(query, place.chat, place.home_channel)
        return ChatSettings(**{name: json.loads(value) for name, value in rows})

    def save_setting(self, chat: Chat, name: str, value: object, channel: str = "") -> None:
        self._run("replace into options values (?, ?, ?, ?)", chat, channel, name, json.dumps(value))

    def set_apart(self, chat: Chat, channel: str) -> list[str]:
        """The names of the settings that the channel has for itself."""
        return [name for (name,) in self._run("select name from options where chat = ? and channel = ?", chat, channel)]

    def reset_channel(self, chat: Chat, channel: str) -> None:
        self._run("delete from options where chat = ? and channel = ?", chat, channel)

    def consent(self, chat: Chat, person: Person) -> bool | None:
        """Whether the person opted in or out here, or None if they have not said."""
        rows = self._run("select agreed from consent where chat = ? and member = ?", chat, self._member(chat, person))
        return bool(rows[0][0]) if rows else None

    def save_consent(self, chat: Chat, person: Person, agreed: bool) -> None:
        self._run("replace into consent values (?, ?, ?)", chat, self._member(chat, person), agreed)

    def may_read(self, chat: Chat, person: Person) -> bool:
        consent = self.consent(chat, person)
        return not chat.asks_consent if consent is None else consent

    def forget_member(self, chat: Chat, person: Person) -> None:
        """An opt-out stays, or they would be read again. So does a block."""
        with self._db.atomic():
            self._run("delete from consent where chat = ? and member = ? and agreed", chat, self._member(chat, person))
            self._run("delete from fame where chat = ? and member = ?", chat, self._member(chat, person))

    def seal(self, chat: Chat, person: Person) -> str:
        """Stands for a member in a button, where others can read it. It differs from chat to chat."""
        return self._digest(f"seal {chat.name} {person.id}")[:16]

    def is_blocked(self, chat: Chat, person: Person) -> bool:
        return bool(self._run("select 1 from blocked where chat = ? and member = ?", chat, self._member(chat, person)))

    def save_block(self, chat: Chat, person: Person, is_blocked: bool) -> None:
        query = (
            "replace into blocked values (?, ?)" if is_blocked else "delete from blocked where chat = ? and member = ?"
        )
        self._run(query, chat, self._member(chat, person))

    def blocked_count(self, chat: Chat) -> int:
        return int(self._run("select count(*) from blocked where chat = ?", chat)[0][0])

    def unblock_all(self, chat: Chat) -> None:
        self._run("delete from blocked where chat = ?", chat)

    def count(self, chat: Chat, feature: str) -> None:
        self._run("insert into counts values (?, ?, 1) on conflict do update set count = count + 1", chat, feature)

    def counts(self, chat: Chat) -> dict[str, int]:
        return dict(self._run("select feature, count from counts where chat = ? order by feature", chat))

    def mark(self, chat: Chat, name: str, seconds: float = math.inf) -> None:
        """Note that something has happened in the chat, so that it need not happen again."""
        self._run("replace into marks values (?, ?, ?)", chat, self._digest(name), time.time() + seconds)

    def is_marked(self, chat: Chat, name: str) -> bool:
        query = "select 1 from marks where chat = ? and name = ? and until > ?"
        return bool(self._run(query, chat, self._digest(name), time.time()))

    def save_fame(self, message: Message, laughs: int) -> None:
        place = message.place
        where = (place.channel, message.id, self._member(place.chat, message.author), message.link)
        query = "replace into fame values (?, ?, ?, ?, ?, ?, ?, ?)"
        self._run(query, place.chat, *where, message.sent_at, place.is_restricted, laughs)

    def drop_fame(self, place: Place, message_ids: Collection[str]) -> None:
        query = "delete from fame where chat = ? and channel = ? and message in (select value from json_each(?))"
        self._run(query, place.chat, place.channel, json.dumps(list(message_ids)))

    def fame(self, place: Place, most: int) -> list[Message]:
        """The week's best that may be shown in this place, without author or text."""
        query = (
            "select message, channel, sent_at, link, laughs from fame where chat = ? and sent_at > ? "
            "and (channel = ? or not is_restricted) order by laughs desc, sent_at desc limit ?"
        )
        rows = self._run(query, place.chat, time.time() - FAME_SECONDS, place.channel, most)
        return [
            Message(message_id, Place(place.chat, channel), NOBODY, sent_at, link=link, laughs=laughs)
            for message_id, channel, sent_at, link, laughs in rows
        ]

    def sweep(self) -> None:
        self._db.execute("delete from fame where sent_at < ?", [time.time() - FAME_SECONDS])
        self._db.execute("delete from marks where until < ?", [time.time()])

    def move_chat(self, old: Chat, new: Chat) -> None:
        """Anything already said in the new chat is more recent, and stays."""
        with self._db.atomic():
            self._run("delete from fame where chat = ?", old)  # Message ids start afresh.
            for table in CHAT_TABLES:
                self._run(f"update or ignore {table} set chat = ? where chat = ?", new, self._digest(old.name))
            self.delete_chat(old)

    def delete_chat(self, chat: Chat) -> None:
        self._delete(self._digest(chat.name))

    def save_roster(self, account: str, chats: Collection[Chat]) -> None:
        """Delete the chats that the account was in, and no longer is. Another account's chats are not its to judge."""
        now = {self._digest(chat.name) for chat in chats}
        with self._db.atomic():
            before = {chat for (chat,) in self._db.execute("select chat from rosters where account = ?", [account])}
            for chat in before - now:
                self._delete(chat)
            for chat in now - before:
                self._db.execute("insert into rosters values (?, ?)", [chat, account])

    def _delete(self, chat_digest: str) -> None:
        with self._db.atomic():
            for table in CHAT_TABLES:
                self._db.execute(f"delete from {table} where chat = ?", [chat_digest])

    def _run(self, query: str, chat: Chat, *values: object) -> list[Any]:
        return self._db.execute(query, [self._digest(chat.name), *values]).fetchall()

    def _member(self, chat: Chat, person: Person) -> str:
        return self._digest(f"{chat.platform}:{person.id}")

    def _digest(self, text: str) -> str:
        return hmac.digest(self._key, text.encode(), "sha256").hex()
