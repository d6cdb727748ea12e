"""Saves the command line's cards, never over a file that is there."""

import itertools
import tempfile
from contextlib import suppress
from pathlib import Path

from deadpan.inference.types import Refusal, SetupError

MAX_STEM_LENGTH = 60  # At four bytes a character, the whole name still fits in 255.


def prepare_folder(folder: Path) -> None:
    """Fail now, and not after the models have loaded."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except FileExistsError:
        raise SetupError(f"--card {folder}: that is a file, not a folder") from None
    except OSError as error:
        raise SetupError(f"--card {folder}: {error.strerror}") from None


def save_card(card: bytes, folder: Path, picture: Path) -> Path:
    path = None
    try:
        path = _claim_name(folder, f"{picture.stem[:MAX_STEM_LENGTH]}-card")
        path.write_bytes(card)
    except OSError as error:
        if path:
            path.unlink(missing_ok=True)
        raise Refusal(f"Could not save the card in {folder}: {error.strerror}") from None
    return path


def _claim_name(folder: Path, stem: str) -> Path:
    """Creating the file is the test, so that two runs at once cannot pick the same name."""
    path, numbers = folder / f"{stem}.jpg", itertools.count(2)
    while True:
        with suppress(FileExistsError):
            path.touch(exist_ok=False)
            return path
        path = folder / f"{stem}-{next(numbers)}.jpg"
