"""Knows which channels are spoilers as a whole. discord.py drops that flag, so it is fetched."""

import discord
from cachetools import TTLCache

from deadpan.adapters.discord.failures import REQUEST_FAILURES

IS_SPOILER_CHANNEL = 1 << 21


class SpoilerChannels:
    def __init__(self, client: discord.Client) -> None:
        self._client = client
        self._known: TTLCache[int, bool] = TTLCache(10_000, 600)

    async def include(self, channel_id: int) -> bool:
        channel = self._client.get_channel(channel_id)
        if isinstance(channel, discord.Thread):
            channel_id = channel.parent_id
        if (known := self._known.get(channel_id)) is not None:
            return known
        try:
            flags = (await self._client.http.get_channel(channel_id)).get("flags")
        except REQUEST_FAILURES:
            # No reply leaves its channel, so Discord's own warning still covers it.
            return False
        is_spoiler = self._known[channel_id] = isinstance(flags, int) and bool(flags & IS_SPOILER_CHANNEL)
        return is_spoiler

    def forget(self, channel_id: int) -> None:
        self._known.pop(channel_id, None)
