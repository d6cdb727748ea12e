"""An inference service with scripted answers, for tests of what surrounds the models."""

import asyncio
import io
import itertools

from PIL import Image

from deadpan.inference.types import Reading, RoastRequest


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
        self._numbers = itertools.count(1)

    async def _take(self, request):
        self.requests.append(request)
        await asyncio.sleep(self.delay)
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
        return [Reading(wit=2.0 if "joke" in text else -1.0, gravity=float("died" in text)) for text in request.texts]


async def until(condition, seconds=10):
    """Wait for a truthy result, and return it."""
    async with asyncio.timeout(seconds):
        while not (result := condition()):
            await asyncio.sleep(0.01)
    return result
