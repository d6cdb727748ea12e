"""The steps that conversions share."""

import logging
import shutil
from pathlib import Path

from deadpan.inference.decoding import decode_picture
from deadpan.inference.types import Refusal

log = logging.getLogger(__name__)


def copy(out: Path, source: Path) -> None:
    shutil.copytree(source, out, dirs_exist_ok=True)


def shrink(source: Path, target: Path, side: int, quality: int) -> bool:
    """Saves a small JPEG without metadata, if the picture can be read.

    Callers give the side and quality of the pictures that the shipped models learnt from.
    """
    try:
        picture = decode_picture(source.read_bytes(), side, keep_shape=True)
    except Refusal as reason:
        log.warning("Left out %s. %s", source.name, reason)
        return False
    target.parent.mkdir(parents=True, exist_ok=True)
    picture.info.clear()
    picture.save(target, "JPEG", quality=quality)
    return True
