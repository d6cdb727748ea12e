"""Hashtags for a post or an album, with the chat's own and without those that it has blocked."""

import asyncio
from collections.abc import Sequence

from deadpan.bot.downloads import Downloads
from deadpan.bot.events import Message
from deadpan.bot.store import Store
from deadpan.inference.types import Inference, TagsRequest

MAX_ALBUM_PICTURES = 4
SHOWN = 5


class Hashtags:
    def __init__(self, store: Store, downloads: Downloads, inference: Inference) -> None:
        self._store, self._downloads, self._inference = store, downloads, inference

    async def suggest(self, posts: Sequence[Message], *, background: bool = False) -> str:
        pictures = [picture for post in posts for picture in post.pictures][:MAX_ALBUM_PICTURES]
        files = await asyncio.gather(*map(self._downloads.get, pictures))
        settings = self._store.settings(posts[0].place)
        blocked, text = settings.blocked_tags, " ".join(post.text for post in posts)
        # Spare ones take the places of those that are blocked.
        request = TagsRequest(
            files, text, SHOWN + min(len(blocked), SHOWN), settings.own_tags, posts[0].place.chat.lane
        )
        tags = await self._inference.tags(request, background=background)
        return " ".join([tag for tag in tags if tag.casefold() not in blocked][:SHOWN])
