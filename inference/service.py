"""The async face of the models: a bounded queue in front of a child process that is replaced if it dies or hangs."""

import asyncio
import contextlib
import logging
import os
import pickle
import sys
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from deadpan.inference.asking import Asking
from deadpan.inference.frames import HEADER, pack
from deadpan.inference.lanes import Lanes
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import (
    FEATURES,
    Feature,
    Refusal,
    Request,
    SetupError,
    feature_of,
)

log = logging.getLogger(__name__)
BUSY = "I'm too busy just now. Try again in a minute."
RESTARTING = "My models are restarting. Try again in a minute."
STOPPING = "I'm shutting down. Try again when I'm back."
TOO_SLOW = "That took too long, so I gave up. Try again in a minute."
SWITCHED_OFF = "Whoever runs me has switched that off."
RETRY_SECONDS = 10

# Left alone, glibc hands each large tensor back to the system, and pays page faults for the next one.
# With one arena, what the loading threads free is used again. Huge pages spare nine faults in ten.
WORKER_ENVIRONMENT = {
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
}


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


class Service(Asking):
    """Entering it loads the models for `features`; any other that is on loads when it is first asked for."""

    def __init__(self, settings: ModelSettings, features: Collection[Feature] = FEATURES) -> None:
        self._settings, self._features = settings, [one for one in features if one in settings.features]
        self._commands, self._background = Lanes[Job](), Lanes[Job]()
        self._arrived = asyncio.Event()
        self._batch_size = 1
        self._supervisor: asyncio.Task[None] | None = None
        self.process: asyncio.subprocess.Process | None = None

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

    async def ask(self, request: Request, background: bool) -> list[Any]:
        if self._supervisor is None or self._supervisor.done():
            raise Refusal(STOPPING)
        if feature_of(request) not in self._settings.features:
            raise Refusal(SWITCHED_OFF)
        job = Job(request, asyncio.get_running_loop().create_future())
        (self._background if background else self._commands).add(request.lane, job)
        if len(self._commands) + len(self._background) > self._settings.queue_size * self._batch_size:
            (self._background or self._commands).shed().settle(Refusal(BUSY))
        self._arrived.set()
        return list(await job.answer)

    async def _supervise(self) -> None:
        while True:
            if self.process is None or self.process.returncode is not None:
                await self._restart_worker()
            elif waiting := self._commands or self._background:
                taken = [waiting.take() for _ in range(min(len(waiting), self._batch_size))]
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
                waiting.take().settle(Refusal(reason))
