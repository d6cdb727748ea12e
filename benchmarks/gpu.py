"""Times `/roast` on a GPU, for one person and for a crowd, beside stock and compiled transformers.

python -m benchmarks.gpu [--repeats N] [--stand-ins BLUEPRINTS]
"""

import argparse
import asyncio
import tempfile
import time
from pathlib import Path

import torch

from benchmarks.stand_ins import make_stand_ins
from benchmarks.stock import Peer, stock_peer
from benchmarks.timing import HEADING, HUGE, THUMBNAIL, measure, new_photo
from deadpan.inference.backbones import quieten_transformers
from deadpan.inference.service import Service
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import RoastRequest, TagsRequest

DEVICE = torch.device("cuda")
CROWD = 32
WARM_UPS = 3


async def time_deadpan(settings: ModelSettings, repeats: int) -> None:
    start = time.perf_counter()
    async with Service(settings, ["write", "tags"]) as service:
        loaded = time.perf_counter()

        async def roast(*photos: bytes) -> list[list[str]]:
            return await asyncio.gather(*(service.write(RoastRequest(photo)) for photo in photos))

        [[reply, *_]] = await roast(new_photo(0))
        print(f"Loaded in {loaded - start:.1f} s; first reply {time.perf_counter() - loaded:.1f} s later: {reply}")
        print(HEADING)
        await measure("roast", repeats, roast, warm_ups=WARM_UPS)
        await measure("roast, thumbnail", repeats, roast, THUMBNAIL)
        await measure("roast, 48 megapixels", min(repeats, 5), roast, HUGE)
        await measure(f"roast, {CROWD} people at once", min(repeats, 5), roast, photos=CROWD, warm_ups=1)
        await measure("tags", repeats, lambda photo: service.tags(TagsRequest([photo])))


async def time_peer(label: str, peer: Peer, repeats: int) -> None:
    async def roast(photo: bytes) -> None:
        peer.write("roast", photo)

    await measure(f"roast, {label}", repeats, roast, warm_ups=WARM_UPS)


async def main(settings: ModelSettings, repeats: int) -> None:
    print(torch.cuda.get_device_name(), "with torch", torch.__version__)
    await time_deadpan(settings, repeats)
    await time_peer("stock transformers", stock_peer(settings, DEVICE), repeats)
    await time_peer("compiled transformers, static cache", stock_peer(settings, DEVICE, compiled=True), repeats)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=15)
    parser.add_argument("--stand-ins", type=Path, metavar="BLUEPRINTS", help="use random weights: see stand_ins.py")
    arguments = parser.parse_args()
    quieten_transformers()
    with tempfile.TemporaryDirectory() as folder:
        chosen = make_stand_ins(arguments.stand_ins, Path(folder), DEVICE) if arguments.stand_ins else ModelSettings()
        asyncio.run(main(chosen, arguments.repeats))
