"""What the speed benchmarks share."""

import io
import itertools
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

import numpy as np
import skimage.data
from PIL import Image

from deadpan.training.recipe import read_json_lines

PHOTOS = ["chelsea.png", "coffee.png", "rocket.jpg", "motorcycle_left.png", "astronaut.png"]
THUMBNAIL, ORDINARY, HUGE = (160, 120), (1280, 960), (8000, 6000)
HEADING = "| Work | p50, s | p95, s | Replies a minute |\n|---|---|---|---|"
Work = Callable[..., Awaitable[object]]
FEW = len(PHOTOS)
"""The repeats of what is slow or of little weight."""
CONVERSATIONS = read_json_lines(Path(__file__).parent / "quality/conversations-dev.jsonl")
_serial, _messages = itertools.count(), itertools.cycle(one for row in CONVERSATIONS for one in row["messages"])


def talk(count: int) -> list[dict]:
    return list(itertools.islice(_messages, count))


def new_photo(index: int, size: tuple[int, int] = ORDINARY) -> bytes:
    """Its bytes differ every time, so that no cache helps."""
    file = io.BytesIO()
    picture = Image.open(Path(skimage.data.data_dir) / PHOTOS[index % len(PHOTOS)]).convert("RGB").resize(size)
    picture.save(file, "JPEG", quality=90, comment=str(next(_serial)))
    return file.getvalue()


async def timed(work: Work, *arguments: object) -> float:
    start = time.perf_counter()
    await work(*arguments)
    return time.perf_counter() - start


def report(label: str, seconds: list[float], replies_each: int = 1) -> None:
    p50, p95 = np.percentile(seconds, [50, 95])
    print(f"| {label} | {p50:.3f} | {p95:.3f} | {60 * replies_each / np.mean(seconds):.1f} |", flush=True)


async def measure(
    label: str, repeats: int, work: Work, size: tuple[int, int] = ORDINARY, photos: int = 1, warm_ups: int = 0
) -> None:
    seconds = [
        await timed(work, *(new_photo(index + offset, size) for offset in range(photos)))
        for index in range(warm_ups + repeats)
    ]
    report(label, seconds[warm_ups:], photos)
