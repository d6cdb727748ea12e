"""Reads a post and its files straight into memory. aiohttp's `request.post()` would spool them to disk."""

import re

from aiohttp import BodyPartReader, web
from aiohttp.http import HttpProcessingError

from deadpan.adapters.page.actions import MAX_ACTION_BYTES, Post
from deadpan.inference.types import MAX_PICTURE_BYTES, TOO_MANY_BYTES, Refusal

MAX_ALBUM_PICTURES = 10
MAX_ALBUM_BYTES = 3 * MAX_PICTURE_BYTES
TOO_MANY_PICTURES = f"An album holds at most {MAX_ALBUM_PICTURES} pictures."
ALBUM_TOO_LARGE = f"That album is over {MAX_ALBUM_BYTES // 1_000_000} MB. Send it in parts."
MALFORMED = "That request makes no sense to me. Reload the page and try again."

UNKNOWN_TYPE = "application/octet-stream"
# Raster formats only: an SVG can carry a script.
SIGNATURES = {
    "image/jpeg": rb"\xff\xd8\xff",
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "image/avif": rb"....ftypavi[fs]",
    "image/heic": rb"....ftyp(?:hei[cxms]|hev[cx]|m[is]f1)",
    "image/bmp": rb"BM",
    "image/tiff": rb"II\*\x00|MM\x00\*",
}


def media_type(data: bytes) -> str:
    """Goes by the bytes, never by the name or the type that the sender gave."""
    return next((name for name, start in SIGNATURES.items() if re.match(start, data, re.DOTALL)), UNKNOWN_TYPE)


async def read_post(request: web.Request) -> tuple[Post, list[bytes]]:
    """The first part is the post as JSON, and each further part is a file."""
    if request.content_type != "multipart/form-data":
        raise Refusal(MALFORMED)
    post: Post | None = None
    files: list[bytes] = []
    try:
        async for part in await request.multipart():
            if not isinstance(part, BodyPartReader):
                raise Refusal(MALFORMED)
            if post is None:
                post = Post.model_validate_json(await _read(part, MAX_ACTION_BYTES, MALFORMED))
                continue
            if len(files) == MAX_ALBUM_PICTURES:
                raise Refusal(TOO_MANY_PICTURES)
            room = MAX_ALBUM_BYTES - sum(map(len, files))
            reason = ALBUM_TOO_LARGE if room < MAX_PICTURE_BYTES else TOO_MANY_BYTES
            files.append(await _read(part, min(room, MAX_PICTURE_BYTES), reason))
    # aiohttp reports some broken bodies with an assertion.
    except (ValueError, AssertionError, HttpProcessingError, ConnectionError):
        raise Refusal(MALFORMED) from None
    if post is None:
        raise Refusal(MALFORMED)
    return post, files


async def _read(part: BodyPartReader, limit: int, reason: str) -> bytes:
    data = bytearray()
    while not part.at_eof():
        data += await part.read_chunk(256 * 1024)
        if len(data) > limit:
            raise Refusal(reason)
    return bytes(data)
