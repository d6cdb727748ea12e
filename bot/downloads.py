"""Fetches pictures a few at a time. In a flood, each is then refused or queued before many more are in memory."""

import asyncio

from deadpan.bot.events import Picture
from deadpan.inference.types import MAX_PICTURE_BYTES, TOO_MANY_BYTES, Refusal

AT_ONCE = 16


class Downloads:
    def __init__(self) -> None:
        self._slots = asyncio.Semaphore(AT_ONCE)

    async def get(self, picture: Picture, *, largest: bool = False) -> bytes:
        if (picture.size or 0) > MAX_PICTURE_BYTES:
            raise Refusal(TOO_MANY_BYTES)
        async with self._slots:
            return await (picture.fetch_largest if largest and picture.fetch_largest else picture.fetch)()
