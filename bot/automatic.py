"""What the bot does unasked, where an admin has turned it on. It stays silent when it cannot help."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Hashable

from deadpan.bot.config import BotSettings
from deadpan.bot.events import Message, Outbox, Place
from deadpan.bot.memory import Memory
from deadpan.bot.picture_commands import tags_request
from deadpan.bot.ranking import rank, split_conversations
from deadpan.bot.store import Store
from deadpan.inference.errors import log_failure
from deadpan.inference.types import Inference, Refusal

log = logging.getLogger(__name__)
MAX_RUNNING = 8  # Each may hold downloaded pictures.


class Automatic:
    def __init__(self, settings: BotSettings, store: Store, memory: Memory, inference: Inference) -> None:
        self._settings, self._store, self._memory, self._inference = settings, store, memory, inference
        self._timers: dict[Hashable, asyncio.TimerHandle] = {}
        self._running: set[asyncio.Task[None]] = set()

    def consider_tags(self, post: Message, outbox: Outbox) -> None:
        if self._store.settings(post.place.chat).auto_tags:
            # An album's items arrive one by one with no end marker, so wait until they stop.
            delay = self._settings.album_seconds if post.album else 0
            self._after_quiet((post.place, post.album or post.id), delay, lambda: self._tag(post, outbox))

    def consider_flag(self, place: Place, outbox: Outbox) -> None:
        if self._store.settings(place.chat).auto_flag:
            self._after_quiet(place, self._settings.lull_seconds, lambda: self._flag(place, outbox))

    async def close(self) -> None:
        for timer in self._timers.values():
            timer.cancel()
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    def _after_quiet(self, key: Hashable, seconds: float, work: Callable[[], Awaitable[None]]) -> None:
        def start() -> None:
            del self._timers[key]
            if len(self._running) < MAX_RUNNING:
                task = asyncio.create_task(self._quietly(work))
                self._running.add(task)
                task.add_done_callback(self._running.discard)

        if key in self._timers:
            self._timers[key].cancel()
        self._timers[key] = asyncio.get_running_loop().call_later(seconds, start)

    async def _quietly(self, work: Callable[[], Awaitable[None]]) -> None:
        try:
            await work()
        except Refusal:
            pass
        except Exception as error:
            log_failure(log, "Automatic work failed", error)

    async def _tag(self, post: Message, outbox: Outbox) -> None:
        posts = self._memory.album(post)
        if not self._still_here(post) or any(picture.spoiler for item in posts for picture in item.pictures):
            return
        tags = await self._inference.tags(await tags_request(posts), background=True)
        if tags and self._still_here(post):
            await outbox.reply_quietly(posts[0], " ".join(tags))
            self._store.count(post.place.chat, "automatic tags")

    async def _flag(self, place: Place, outbox: Outbox) -> None:
        room = self._memory.room(place)
        conversation = (split_conversations(self._memory.messages(place)) or [[]])[-1]
        if not conversation or room.flagged:
            return
        flagged = (await rank(conversation, self._inference, background=True)).flagged
        if flagged is None or room.flagged or place in self._timers:
            return
        if self._still_here(conversation[flagged]) and self._store.settings(place.chat).auto_flag:
            room.flagged = True
            await outbox.flag(conversation[flagged])
            self._store.count(place.chat, "flags")

    def _still_here(self, message: Message) -> bool:
        kept = self._memory.room(message.place).messages.get(message.id)
        return kept is not None and kept.author == message.author
