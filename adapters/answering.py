"""Runs the bot's answers beside an adapter's other work, and sees them out when the adapter stops."""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from deadpan.inference.errors import log_failure

log = logging.getLogger(__name__)
FINISH_SECONDS = 5.0
DECLINE_SECONDS = 3.0


class Answering:
    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[None]] = set()

    def start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._done)

    async def finish(self) -> None:
        """Give the answers under way a little time."""
        await self._wait(FINISH_SECONDS)

    async def decline(self) -> None:
        """Cancelled once, the bot tells the asker that it is shutting down. Cancelled again, it gives that up."""
        for _ in range(2):
            await asyncio.sleep(0)  # A task that has not begun would end without a word.
            for task in self._tasks:
                task.cancel()
            await self._wait(DECLINE_SECONDS)

    async def _wait(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self._tasks:
                    await asyncio.wait(self._tasks)

    def _done(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log_failure(log, "An answer could not be shown", error)
