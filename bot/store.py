"""Settings, consent and counts in SQLite. It holds no text, no pictures, and members only as keyed hashes."""

import hmac
import os
import secrets
import sqlite3
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import platformdirs
from sqlite_utils import Database, Migrations

from deadpan.bot.config import BotSettings
from deadpan.bot.events import Chat, Person
from deadpan.inference.types import Heat, SetupError

migrations = Migrations("deadpan")
CHAT_TABLES = ("settings", "consent", "counts")


@migrations()
def create_tables(db: Database) -> None:
    db.table("settings").create({"chat": str, "auto_tags": int, "auto_flag": int, "heat": str}, pk="chat")
    db.table("consent").create({"chat": str, "member": str, "agreed": int}, pk=("chat", "member"))
    db.table("counts").create({"chat": str, "feature": str, "count": int}, pk=("chat", "feature"))
    db.table("key_check").create({"digest": str}, pk="digest")


@dataclass(frozen=True)
class ChatSettings:
    auto_tags: bool = False
    auto_flag: bool = False
    heat: Heat = "dry"


def _chat_key(chat: Chat) -> str:
    return f"{chat.platform}:{chat.id}"


class Store:
    def __init__(self, db: Database, key: bytes) -> None:
        self._db, self._key = db, key
        db.execute("pragma secure_delete = on")
        migrations.apply(db)
        expected = self._digest("key check")
        stored = db.execute("select digest from key_check").fetchone()
        if stored is None:
            db.table("key_check").insert({"digest": expected})
        elif stored[0] != expected:
            raise SetupError("The key is not the one this database was made with, so its opt-outs cannot be read.")

    @classmethod
    def open(cls, settings: BotSettings) -> Self:
        database = Path(settings.database or platformdirs.user_data_path("deadpan") / "deadpan.db").expanduser()
        key_file = Path(settings.key_file or platformdirs.user_config_path("deadpan") / "key").expanduser()
        try:
            if not key_file.exists():
                if database.exists():
                    raise SetupError(
                        f"The key {key_file} is missing, and the opt-outs in {database} cannot be read without it. "
                        "Restore it, or set bot.key_file."
                    )
                key_file.parent.mkdir(parents=True, exist_ok=True)
                with os.fdopen(os.open(key_file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
                    file.write(secrets.token_hex(32))
                    file.flush()
                    os.fsync(file.fileno())
            database.parent.mkdir(parents=True, exist_ok=True)
            return cls(Database(database), key_file.read_bytes().strip())
        except (OSError, sqlite3.Error) as error:
            raise SetupError(f"Could not open the database {database} with the key {key_file}: {error}") from None

    def close(self) -> None:
        self._db.close()

    def settings(self, chat: Chat) -> ChatSettings:
        query = "select auto_tags, auto_flag, heat from settings where chat = ?"
        row = self._db.execute(query, [_chat_key(chat)]).fetchone()
        return ChatSettings(bool(row[0]), bool(row[1]), row[2]) if row else ChatSettings()

    def save_settings(self, chat: Chat, settings: ChatSettings) -> None:
        self._db.table("settings").insert({"chat": _chat_key(chat), **asdict(settings)}, replace=True)

    def consent(self, chat: Chat, person: Person) -> bool | None:
        """Whether the person opted in or out here, or None if they have not said."""
        query = "select agreed from consent where chat = ? and member = ?"
        row = self._db.execute(query, [_chat_key(chat), self._digest(f"{chat.platform}:{person.id}")]).fetchone()
        return bool(row[0]) if row else None

    def save_consent(self, chat: Chat, person: Person, agreed: bool) -> None:
        row = {"chat": _chat_key(chat), "member": self._digest(f"{chat.platform}:{person.id}"), "agreed": agreed}
        self._db.table("consent").insert(row, replace=True)

    def may_read(self, chat: Chat, person: Person) -> bool:
        consent = self.consent(chat, person)
        return not chat.asks_consent if consent is None else consent

    def count(self, chat: Chat, feature: str) -> None:
        with self._db.atomic():
            self._db.execute(
                "insert into counts values (?, ?, 1) on conflict do update set count = count + 1",
                [_chat_key(chat), feature],
            )

    def counts(self, chat: Chat) -> dict[str, int]:
        query = "select feature, count from counts where chat = ? order by feature"
        return dict(self._db.execute(query, [_chat_key(chat)]).fetchall())

    def move_chat(self, old: Chat, new: Chat) -> None:
        """Anything already said in the new chat is more recent, and stays."""
        with self._db.atomic():
            for table in CHAT_TABLES:
                self._db.execute(f"update or ignore {table} set chat = ? where chat = ?", [*map(_chat_key, (new, old))])
            self.delete_chat(old)

    def delete_chat(self, chat: Chat) -> None:
        with self._db.atomic():
            for table in CHAT_TABLES:
                self._db.execute(f"delete from {table} where chat = ?", [_chat_key(chat)])

    def _digest(self, text: str) -> str:
        return hmac.digest(self._key, text.encode(), "sha256").hex()
