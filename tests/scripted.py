"""An inference service with scripted answers, for tests of what surrounds the models."""

import asyncio
import io
import itertools
from types import SimpleNamespace

from PIL import Image

from deadpan.inference.laughter import laughers
from deadpan.inference.service import Service
from deadpan.inference.types import HumourRequest, Reading, Refusal, RoastRequest, TagsRequest


def jpeg(colour="red"):
    file = io.BytesIO()
    Image.new("RGB", (64, 48), colour).save(file, "JPEG")
    return file.getvalue()


class ScriptedInference:
    """Writes "roast 1", "roast 2"... or "poem 1"...; finds "joke" witty and "died" grave."""

    def __init__(self):
        self.requests = []
        self.delay = 0.0
        self.error = None
        self.texts = None
        self.gate = asyncio.Event()
        """Clear it to hold every answer back."""
        self.gate.set()
        self._numbers = itertools.count(1)

    async def _take(self, request):
        self.requests.append(request)
        await asyncio.sleep(self.delay)
        await self.gate.wait()
        if self.error:
            raise self.error

    async def write(self, request):
        await self._take(request)
        kind = "roast" if isinstance(request, RoastRequest) else "poem"
        return self.texts or [f"{kind} {next(self._numbers)}" for _ in range(2)]

    async def tags(self, request, *, background=False):
        await self._take(request)
        return ["#Cat", "#GoldenHour"]

    async def humour(self, request, *, background=False):
        await self._take(request)
        is_serious = any("died" in line.text for line in request.lines)
        return [
            Reading(
                funniness=(-1.0 if "joke" in line.text else -4.0) + 2.5 * len(people),
                gravity=float("died" in line.text),
                solemnity=float(is_serious),
                encoding=line.text.encode()[::-1],
            )
            for line, people in zip(request.lines, laughers(request.lines), strict=True)
        ]


class ScriptedService(Service):
    """The real queue and time limit, with `scripted` in the place of the model process."""

    def __init__(self, settings, scripted):
        super().__init__(settings)
        self.scripted = scripted

    async def _start_worker(self):
        self.process = SimpleNamespace(returncode=None)

    async def _stop_worker(self):
        self.process = None

    async def _exchange(self, requests):
        methods = {TagsRequest: self.scripted.tags, HumourRequest: self.scripted.humour}
        try:
            return [await methods.get(type(request), self.scripted.write)(request) for request in requests]
        except Refusal as refusal:
            return [refusal] * len(requests)


async def until(condition, seconds=10):
    """Wait for a truthy result, and return it."""
    async with asyncio.timeout(seconds):
        while not (result := condition()):
            await asyncio.sleep(0.01)
    return result
