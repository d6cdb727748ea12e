"""An album's items arrive as separate messages, with no end marker and the caption on only one."""

import asyncio
import time

from cachetools import TTLCache

from deadpan.bot.events import Message, Place

SETTLE_SECONDS = 1.0


class CommandAlbums:
    """Tracks albums whose caption is a command, so that the command gets all of their pictures."""

    def __init__(self) -> None:
        self._last_arrival: TTLCache[tuple[Place, str | None], float] = TTLCache(1000, 60)

    def __contains__(self, message: Message) -> bool:
        return (message.place, message.album) in self._last_arrival

    def add(self, message: Message) -> None:
        if message.album:
            self._last_arrival[message.place, message.album] = time.monotonic()

    async def wait_for_rest(self, message: Message) -> None:
        while arrival := self._last_arrival.get((message.place, message.album)):
            if (wait := arrival + SETTLE_SECONDS - time.monotonic()) <= 0:
                return
            await asyncio.sleep(wait)
