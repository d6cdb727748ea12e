"""The database's history. Append a migration; never change one that has shipped."""

from sqlite_utils import Database, Migrations

migrations = Migrations("deadpan")
CHAT_TABLES = ("options", "consent", "counts", "blocked", "marks", "fame", "rosters")


@migrations()
def create_tables(db: Database) -> None:
    db.table("settings").create({"chat": str, "auto_tags": int, "auto_flag": int, "heat": str}, pk="chat")
    db.table("consent").create({"chat": str, "member": str, "agreed": int}, pk=("chat", "member"))
    db.table("counts").create({"chat": str, "feature": str, "count": int}, pk=("chat", "feature"))
    db.table("key_check").create({"digest": str}, pk="digest")


@migrations()
def hash_chat_ids(db: Database) -> None:
    """A private Telegram chat's id is its member's id. The store provides `digest`."""
    for table in ("settings", "consent", "counts"):
        db.execute(f"update {table} set chat = digest(chat)")


@migrations()
def settings_by_channel(db: Database) -> None:
    """A row for each setting that was changed, as JSON. An empty channel stands for the whole chat."""
    db.table("options").create({"chat": str, "channel": str, "name": str, "value": str}, pk=("chat", "channel", "name"))
    for name in ("auto_tags", "auto_flag"):
        db.execute(f"insert into options select chat, '', '{name}', 'true' from settings where {name}")
    db.execute("insert into options select chat, '', 'heat', json_quote(heat) from settings")
    db.table("settings").drop()


@migrations()
def add_moderation(db: Database) -> None:
    db.table("blocked").create({"chat": str, "member": str}, pk=("chat", "member"))
    db.table("marks").create({"chat": str, "name": str, "until": float}, pk=("chat", "name"))
    db.table("rosters").create({"chat": str, "account": str}, pk=("chat", "account"))


@migrations()
def add_hall_of_fame(db: Database) -> None:
    where = {"chat": str, "channel": str, "message": str}
    db.table("fame").create(
        {**where, "member": str, "link": str, "sent_at": float, "is_restricted": int, "laughs": int}, pk=tuple(where)
    )
