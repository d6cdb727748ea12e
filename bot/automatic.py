"""What the bot does unasked: one greeting, and what an admin has turned on. It stays silent when it cannot help."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import replace

from deadpan.bot.commands import rename_in
from deadpan.bot.config import BotSettings
from deadpan.bot.events import Chat, Message, Outbox, Place, Reply, Undelivered
from deadpan.bot.hashtags import Hashtags
from deadpan.bot.memory import Memory
from deadpan.bot.moderation import Moderation, controls
from deadpan.bot.panels import introduction
from deadpan.bot.ranking import rank, split_conversations
from deadpan.bot.store import Store
from deadpan.inference.errors import log_failure
from deadpan.inference.types import Inference, Refusal

log = logging.getLogger(__name__)
MAX_RUNNING = 8  # Each may hold downloaded pictures.
INTRODUCED = "introduced"

Work = Callable[[], Awaitable[None]]


class Automatic:
    def __init__(
        self,
        settings: BotSettings,
        store: Store,
        memory: Memory,
        inference: Inference,
        hashtags: Hashtags,
        moderation: Moderation,
    ) -> None:
        self._settings, self._store, self._memory, self._inference = settings, store, memory, inference
        self._hashtags, self._moderation = hashtags, moderation
        self._timers: dict[Hashable, asyncio.TimerHandle] = {}
        self._running: set[asyncio.Task[None]] = set()

    def consider_tags(self, post: Message, outbox: Outbox) -> None:
        if self._wants_tags(post):
            # An album's items arrive one by one with no end marker, so wait until they stop.
            delay = self._settings.album_seconds if post.album else 0
            self._after_quiet((post.place, post.album or post.id), delay, lambda: self._tag(post, outbox))

    def consider_flag(self, place: Place, outbox: Outbox) -> None:
        if self._store.settings(place).auto_flag:
            self._after_quiet(place, self._settings.lull_seconds, lambda: self._flag(place, outbox))

    def consider_introduction(self, place: Place, outbox: Outbox) -> None:
        if self._settings.introduce and not place.chat.is_private:
            # An upgraded group may look new until the notice of its upgrade arrives.
            self._after_quiet(place.chat, self._settings.album_seconds, lambda: self._introduce(place, outbox))

    def cancel_introduction(self, chat: Chat) -> None:
        if timer := self._timers.pop(chat, None):
            timer.cancel()

    def note_introduced(self, chat: Chat) -> None:
        self._store.mark(chat, INTRODUCED)

    async def close(self) -> None:
        for timer in self._timers.values():
            timer.cancel()
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    def _after_quiet(self, key: Hashable, seconds: float, work: Work) -> None:
        def start() -> None:
            del self._timers[key]
            if len(self._running) < MAX_RUNNING:
                task = asyncio.create_task(self._quietly(work))
                self._running.add(task)
                task.add_done_callback(self._running.discard)

        if key in self._timers:
            self._timers[key].cancel()
        self._timers[key] = asyncio.get_running_loop().call_later(seconds, start)

    async def _quietly(self, work: Work) -> None:
        try:
            await work()
        except Refusal:
            pass
        except Exception as error:
            log_failure(log, "Automatic work failed", error)

    async def _introduce(self, place: Place, outbox: Outbox) -> None:
        if not self._store.is_marked(place.chat, INTRODUCED):
            self.note_introduced(place.chat)
            hello = introduction(place.chat)
            hello = replace(hello, text=rename_in(hello.text, self._settings.renamed))
            await self._deliver(place, outbox, outbox.post(place, hello))

    async def _tag(self, post: Message, outbox: Outbox) -> None:
        posts = self._memory.album(post)
        if not self._still_here(post) or any(picture.spoiler for item in posts for picture in item.pictures):
            return
        tags = await self._hashtags.suggest(posts, background=True)
        if tags and self._still_here(post) and self._wants_tags(post):
            self._store.count(post.place.chat, "automatic tags")
            await self._deliver(
                post.place, outbox, outbox.reply_quietly(posts[0], Reply(tags, controls(self._store, post)))
            )

    async def _flag(self, place: Place, outbox: Outbox) -> None:
        room = self._memory.room(place)
        *_, conversation = [], *split_conversations(self._memory.messages(place))
        if not conversation or room.flagged:
            return
        sensitivity = self._store.settings(place).sensitivity
        ranking = await rank(conversation, self._inference, background=True, sensitivity=sensitivity)
        self._memory.keep_encodings(conversation, ranking.encodings)
        if (flagged := ranking.flagged) is None or room.flagged or place in self._timers:
            return
        if self._still_here(conversation[flagged]) and self._store.settings(place).auto_flag:
            room.flagged = True
            self._store.count(place.chat, "flags")
            await self._deliver(place, outbox, outbox.flag(conversation[flagged]))

    async def _deliver(self, place: Place, outbox: Outbox, delivery: Awaitable[None]) -> None:
        try:
            await delivery
        except Undelivered as failure:
            await self._moderation.note_failure(place, failure, outbox)

    def _wants_tags(self, post: Message) -> bool:
        return self._store.settings(post.place).auto_tags and not self._store.is_blocked(post.place.chat, post.author)

    def _still_here(self, message: Message) -> bool:
        kept = self._memory.find(message.place, message.id)
        return kept is not None and kept.author == message.author
