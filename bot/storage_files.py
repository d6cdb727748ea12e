"""Where the database and its key lie, and the making of the key."""

import os
import secrets
import tempfile
from pathlib import Path

import platformdirs

from deadpan.bot.config import BotSettings
from deadpan.inference.types import SetupError


def locate_files(settings: BotSettings) -> tuple[Path, Path]:
    """The database and the key file."""
    return (
        Path(settings.database or platformdirs.user_data_path("deadpan") / "deadpan.db").expanduser(),
        Path(settings.key_file or platformdirs.user_config_path("deadpan") / "key").expanduser(),
    )


def read_key(key_file: Path, database: Path) -> bytes:
    """Makes a key only while there is no database that needs another."""
    if key_file.exists() and (key := key_file.read_bytes().strip()):
        return key
    if database.exists():
        raise SetupError(
            f"The key {key_file} is missing or empty, and the opt-outs in {database} cannot be read without it. "
            "Restore it, or set bot.key_file."
        )
    key = secrets.token_hex(32).encode()
    key_file.parent.mkdir(parents=True, exist_ok=True)
    # Renamed into place, so that a crash cannot leave half a key. Only its owner can read a temporary file.
    with tempfile.NamedTemporaryFile(dir=key_file.parent, delete=False) as file:
        file.write(key)
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(key_file)
    return key
