"""Finds the pictures in a message, and downloads them when the bot asks."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from pathlib import PurePosixPath

import aiohttp
import discord

from deadpan.adapters.discord.failures import REQUEST_FAILURES
from deadpan.bot.events import Card, Picture
from deadpan.inference.types import MAX_PICTURE_BYTES, TOO_MANY_BYTES, Refusal

SUFFIXES = {".jpg", ".jpeg", ".png", ".gif", ".webp", ".avif", ".heic", ".heif", ".bmp", ".tif", ".tiff"}
CARD_NAME = "deadpan-card.jpg"
# A copy's name says whose it is. That outlasts a restart, and holds for a message that answers no interaction.
COPY_PREFIX = "deadpan-picture-"
COPY_NAME = re.compile(rf"{COPY_PREFIX}(\d+)\.")
MAX_ALT_TEXT_LENGTH = 1024
SPOILER_TEXT = re.compile(r"\|\|.+?\|\|", re.DOTALL)
DOWNLOAD_TIMEOUT = aiohttp.ClientTimeout(total=30)
GONE = "That picture is gone. Post it again and I'll take a look."
UNREACHABLE = "Discord wouldn't give me that picture. Try again in a moment."


@dataclass(frozen=True)
class Source:
    key: int | str
    """Stays the same when the address is renewed."""
    location: discord.Attachment | str
    size: int | None
    spoiler: bool


def pictures_in(message: discord.Message, client: discord.Client) -> list[Picture]:
    if message.author == client.user and any(item.filename.endswith(CARD_NAME) for item in message.attachments):
        return []
    # The bot keeps these handles for hours, so they hold the message's id and not its text.
    origin = client.get_partial_messageable(message.channel.id).get_partial_message(message.id)
    return [Picture(partial(_fetch, client, item, origin), item.size, item.spoiler) for item in _sources(message)]


def uploaded_picture(attachment: discord.Attachment, client: discord.Client) -> Picture:
    """A slash command's file, whatever it claims to be: decoding it gives the best reason for a refusal."""
    source = _attachment_source(attachment)
    return Picture(partial(_fetch, client, source, None), source.size, source.spoiler)


async def copy_to_show(attachment: discord.Attachment, uploader_id: int, *, spoiler: bool) -> discord.File:
    suffix = _suffix(attachment) if _suffix(attachment) in SUFFIXES else ".jpg"
    return discord.File(io.BytesIO(await attachment.read()), f"{COPY_PREFIX}{uploader_id}{suffix}", spoiler=spoiler)


def uploader_of_copy(message: discord.Message) -> int | None:
    """Anyone can name a file so. Trust it only on the bot's own messages."""
    names = (COPY_NAME.search(attachment.filename) for attachment in message.attachments)
    return next((int(name[1]) for name in names if name), None)


def card_to_show(card: Card, *, spoiler: bool) -> discord.File:
    alt_text = card.alt_text[:MAX_ALT_TEXT_LENGTH]
    return discord.File(io.BytesIO(card.jpeg), CARD_NAME, spoiler=spoiler, description=alt_text)


def _suffix(attachment: discord.Attachment) -> str:
    return PurePosixPath(attachment.filename).suffix.lower()


def _attachment_source(attachment: discord.Attachment) -> Source:
    return Source(attachment.id, attachment, attachment.size, attachment.is_spoiler())


def _sources(message: discord.Message) -> Iterator[Source]:
    parts: list[discord.Message | discord.MessageSnapshot] = [message, *message.message_snapshots]
    for part in parts:
        for attachment in part.attachments:
            if (attachment.content_type or "").startswith("image/") or _suffix(attachment) in SUFFIXES:
                yield _attachment_source(attachment)
        for embed in part.embeds:
            # A posted picture or GIF arrives as a thumbnail. Any other thumbnail only decorates a link.
            media = embed.thumbnail if embed.type in ("image", "gifv") else embed.image
            # `media.url` is the poster's choice, and could lead into the operator's network.
            if media.proxy_url:
                key = media.proxy_url.partition("?")[0]
                yield Source(key, media.proxy_url, None, bool(SPOILER_TEXT.search(part.content)))


async def _fetch(client: discord.Client, source: Source, origin: discord.PartialMessage | None) -> bytes:
    try:
        try:
            return await _download(client, source)
        except (discord.NotFound, discord.Forbidden):
            if origin is None:
                raise
        # Addresses expire, and fetching the message again renews them.
        for renewed in _sources(await origin.fetch()):
            if renewed.key == source.key:
                return await _download(client, renewed)
    except (discord.NotFound, discord.Forbidden):
        pass
    except REQUEST_FAILURES:
        raise Refusal(UNREACHABLE) from None
    raise Refusal(GONE)


async def _download(client: discord.Client, source: Source) -> bytes:
    _check_size(source.size)
    if isinstance(source.location, discord.Attachment):
        return await source.location.read()
    # An embed states no size, and discord.py's own download has no cap.
    async with (
        aiohttp.ClientSession(timeout=DOWNLOAD_TIMEOUT) as session,
        session.get(
            source.location, allow_redirects=False, proxy=client.http.proxy, proxy_auth=client.http.proxy_auth
        ) as response,
    ):
        if response.status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
            raise discord.NotFound(response, None)
        if response.status != HTTPStatus.OK:
            raise discord.HTTPException(response, None)
        _check_size(response.content_length)
        data = bytearray()
        async for chunk in response.content.iter_any():
            data += chunk
            _check_size(len(data))
        return bytes(data)


def _check_size(size: int | None) -> None:
    if (size or 0) > MAX_PICTURE_BYTES:
        raise Refusal(TOO_MANY_BYTES)
