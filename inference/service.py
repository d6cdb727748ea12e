"""The async face of the models: a bounded queue in front of a child process that is replaced if it dies or hangs."""

import asyncio
import contextlib
import logging
import os
import pickle
import sys
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

from deadpan.inference.frames import HEADER, pack
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import (
    FEATURES,
    Feature,
    HumourRequest,
    PoemRequest,
    Reading,
    Refusal,
    Request,
    RoastRequest,
    SetupError,
    TagsRequest,
)

log = logging.getLogger(__name__)
BUSY = "I'm too busy just now. Try again in a minute."
RESTARTING = "My models are restarting. Try again in a minute."
STOPPING = "I'm shutting down. Try again when I'm back."
TOO_SLOW = "That took too long, so I gave up. Try again in a minute."
RETRY_SECONDS = 10

# Left alone, glibc hands each large tensor back to the system, and pays page faults for the next one.
WORKER_ENVIRONMENT = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(256 << 20)}


@dataclass
class Job:
    request: Request
    answer: asyncio.Future[Any]

    def settle(self, outcome: object) -> None:
        if self.answer.done():
            return
        if isinstance(outcome, Exception):
            self.answer.set_exception(outcome)
        else:
            self.answer.set_result(outcome)


class Service:
    """Entering it loads the models for `features`; any other loads when it is first asked for."""

    def __init__(self, settings: ModelSettings, features: Collection[Feature] = FEATURES) -> None:
        self._settings, self._features = settings, features
        self._commands: deque[Job] = deque()
        self._background: deque[Job] = deque()
        self._arrived = asyncio.Event()
        self._batch_size = 1
        self._supervisor: asyncio.Task[None] | None = None
        self.process: asyncio.subprocess.Process | None = None

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def start(self) -> None:
        if self._supervisor is None:
            await self._start_worker()
            self._supervisor = asyncio.create_task(self._supervise())

    async def close(self) -> None:
        if self._supervisor:
            self._supervisor.cancel()
            await asyncio.wait([self._supervisor])
        self._refuse_waiting(STOPPING)
        await self._stop_worker()

    async def write(self, request: RoastRequest | PoemRequest) -> list[str]:
        return list(await self._submit(request, background=False))

    async def tags(self, request: TagsRequest, *, background: bool = False) -> list[str]:
        return list(await self._submit(request, background))

    async def humour(self, request: HumourRequest, *, background: bool = False) -> list[Reading]:
        return list(await self._submit(request, background))

    async def _submit(self, request: Request, background: bool) -> Any:
        if self._supervisor is None or self._supervisor.done():
            raise Refusal(STOPPING)
        if len(self._commands) + len(self._background) >= self._settings.queue_size * self._batch_size:
            if background or not self._background:
                raise Refusal(BUSY)
            self._background.pop().settle(Refusal(BUSY))
        job = Job(request, asyncio.get_running_loop().create_future())
        (self._background if background else self._commands).append(job)
        self._arrived.set()
        return await job.answer

    async def _supervise(self) -> None:
        while True:
            if self.process is None or self.process.returncode is not None:
                await self._restart_worker()
            elif waiting := self._commands or self._background:
                taken = [waiting.popleft() for _ in range(min(len(waiting), self._batch_size))]
                if wanted := [job for job in taken if not job.answer.done()]:
                    await self._run(wanted)
            else:
                self._arrived.clear()
                await self._arrived.wait()

    async def _run(self, jobs: list[Job]) -> None:
        outcomes: list[Any] = [Refusal(STOPPING) for _ in jobs]
        try:
            async with asyncio.timeout(self._settings.timeout_seconds):
                outcomes = await self._exchange([job.request for job in jobs])
        except (TimeoutError, ConnectionError, EOFError) as error:
            stuck = isinstance(error, TimeoutError)
            log.error("The model process %s; restarting it.", "passed models.timeout_seconds" if stuck else "died")
            outcomes = [Refusal(TOO_SLOW if stuck else RESTARTING) for _ in jobs]
            await self._stop_worker()
        finally:
            for job, outcome in zip(jobs, outcomes, strict=True):
                job.settle(outcome)

    async def _exchange(self, message: object) -> Any:
        assert self.process and self.process.stdin and self.process.stdout
        self.process.stdin.write(pack(message))
        await self.process.stdin.drain()
        (size,) = HEADER.unpack(await self.process.stdout.readexactly(HEADER.size))
        return pickle.loads(await self.process.stdout.readexactly(size))

    async def _start_worker(self) -> None:
        # -P keeps the current folder, with a host's own modules, off the child's import path.
        self.process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "deadpan.inference.worker"),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env=WORKER_ENVIRONMENT | dict(os.environ),
        )
        try:
            if isinstance(greeting := await self._exchange((self._settings, self._features)), SetupError):
                raise greeting
            self._batch_size = greeting
        except BaseException as error:
            await self._stop_worker()
            if isinstance(error, ConnectionError | EOFError):
                raise SetupError("The model process ended while loading. Is there 5 GiB of free memory?") from None
            raise

    async def _restart_worker(self) -> None:
        try:
            await self._start_worker()
        except (SetupError, OSError) as error:
            log.error("%s", error)
            self._refuse_waiting(RESTARTING)
            await asyncio.sleep(RETRY_SECONDS)

    async def _stop_worker(self) -> None:
        if process := self.process:
            self.process = None
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await process.communicate()

    def _refuse_waiting(self, reason: str) -> None:
        for waiting in (self._commands, self._background):
            while waiting:
                waiting.pop().settle(Refusal(reason))
