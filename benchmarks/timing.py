"""What the speed benchmarks share."""

import io
import itertools
import statistics
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

import skimage.data
from PIL import Image

PHOTOS = ["chelsea.png", "coffee.png", "rocket.jpg", "motorcycle_left.png", "astronaut.png"]
THUMBNAIL, ORDINARY, HUGE = (160, 120), (1280, 960), (8000, 6000)
HEADING = "| Work | Median, s | Slowest, s |\n|---|---|---|"
_serial = itertools.count()


def new_photo(index: int, size: tuple[int, int] = ORDINARY) -> bytes:
    """Its bytes differ every time, so that no cache helps."""
    file = io.BytesIO()
    picture = Image.open(Path(skimage.data.data_dir) / PHOTOS[index % len(PHOTOS)]).convert("RGB").resize(size)
    picture.save(file, "JPEG", quality=90, comment=str(next(_serial)))
    return file.getvalue()


async def measure(
    label: str,
    repeats: int,
    work: Callable[..., Awaitable[object]],
    size: tuple[int, int] = ORDINARY,
    photos: int = 1,
    warm_ups: int = 0,
) -> None:
    seconds = []
    for index in range(warm_ups + repeats):
        files = [new_photo(index + offset, size) for offset in range(photos)]
        start = time.perf_counter()
        await work(*files)
        seconds.append(time.perf_counter() - start)
    print(f"| {label} | {statistics.median(seconds[warm_ups:]):.3f} | {max(seconds[warm_ups:]):.3f} |", flush=True)
