"""Finds the picture in a Telegram message, and downloads it when the bot asks."""

import asyncio
import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import telegram
from telegram.error import BadRequest, InvalidToken, TelegramError

from deadpan.adapters.telegram.retry import patiently
from deadpan.bot.events import Picture
from deadpan.inference.types import MAX_PICTURE_BYTES, TOO_MANY_BYTES, Refusal

log = logging.getLogger(__name__)

ENOUGH_PIXELS = 512
DOWNLOAD_SECONDS = 60
# Clients often send these as application/octet-stream.
PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".heic", ".heif", ".avif")
UNAVAILABLE = "I couldn't get that picture from Telegram. Try sending it again."

Attachment = telegram.PhotoSize | telegram.Document | telegram.Sticker


def pictures_in(message: telegram.Message | telegram.ExternalReplyInfo, *, asked_about: bool) -> list[Picture]:
    """Stickers and files of other types count only when someone asks about that very message."""
    attachment: Attachment
    if message.photo:
        attachment = _best_size(message.photo)
    elif message.document and (_is_picture(message.document) or (asked_about and not message.animation)):
        # The decoder sees through a wrong extension, and says why a PDF won't do.
        attachment = message.document
    elif message.sticker and asked_about and not (message.sticker.is_animated or message.sticker.is_video):
        attachment = message.sticker
    else:
        return []
    fetch = partial(_fetch, attachment.get_bot(), attachment.file_id)
    largest = partial(_fetch, attachment.get_bot(), max(message.photo, key=_area).file_id) if message.photo else None
    return [Picture(fetch, attachment.file_size, bool(message.has_media_spoiler), largest, outlives_post=True)]


def _area(size: telegram.PhotoSize) -> int:
    return size.width * size.height


def _best_size(sizes: Sequence[telegram.PhotoSize]) -> telegram.PhotoSize:
    by_area = sorted(sizes, key=_area)
    return next((size for size in by_area if min(size.width, size.height) >= ENOUGH_PIXELS), by_area[-1])


def _is_picture(document: telegram.Document) -> bool:
    mime_type, name = document.mime_type or "", (document.file_name or "").lower()
    return (mime_type.startswith("image/") and "svg" not in mime_type) or name.endswith(PICTURE_SUFFIXES)


async def _fetch(api: telegram.Bot, file_id: str) -> bytes:
    download = partial(_download, api, file_id)
    try:
        try:
            return await patiently(download)
        except InvalidToken:
            # The library's name for any 404. Here it means an expired link, which asking again renews.
            return await patiently(download)
    except BadRequest as error:
        raise Refusal(TOO_MANY_BYTES if "too big" in error.message.lower() else UNAVAILABLE) from None
    except (TelegramError, OSError) as error:
        log.warning(
            "A download from Telegram failed (%s). A Bot API server in --local mode must share its files "
            "with Deadpan, readable and at the same path.",
            type(error).__name__,
        )
        raise Refusal(UNAVAILABLE) from None


async def _download(api: telegram.Bot, file_id: str) -> bytes:
    file = await api.get_file(file_id, read_timeout=DOWNLOAD_SECONDS)
    if (file.file_size or 0) > MAX_PICTURE_BYTES:
        raise Refusal(TOO_MANY_BYTES)
    if not file.file_path:
        raise Refusal(UNAVAILABLE)
    if Path(file.file_path).is_absolute():
        # From a server in --local mode. The library would read it on the event loop, whatever its size.
        picture = await asyncio.to_thread(_read_past_limit, Path(file.file_path))
    else:
        picture = bytes(await file.download_as_bytearray(read_timeout=DOWNLOAD_SECONDS))
    if len(picture) > MAX_PICTURE_BYTES:
        raise Refusal(TOO_MANY_BYTES)
    return picture


def _read_past_limit(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MAX_PICTURE_BYTES + 1)
