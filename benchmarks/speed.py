"""Times each feature through each interface, beside its peers. From the checkout, on a quiet Linux machine:

python -m benchmarks.speed [--repeats N] [--llama-cpp CHECKOUT] [--parts PART...]

CHECKOUT is llama.cpp's source, with llama-server compiled for this processor in its build folder.
"""

import argparse
import asyncio
import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.chats import through_the_chats
from benchmarks.timing import FEW, HEADING, HUGE, THUMBNAIL, measure, new_photo, report, talk, timed
from deadpan.adapters.api import serve_api
from deadpan.bot.config import ServeSettings
from deadpan.bot.events import Chat, Message, Person, Place
from deadpan.bot.ranking import rank
from deadpan.inference.remote import RemoteService
from deadpan.inference.service import Service
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import Inference, PoemRequest, RoastRequest, TagsRequest

PARTS = ("library", "crowd", "http", "chats", "commands", "peers")
CROWD = 32
SETTINGS = ModelSettings(queue_size=CROWD)


def thread(count: int) -> list[Message]:
    place = Place(Chat("", ""))
    return [Message(str(n), place, Person(one["speaker"], ""), 0, one["text"]) for n, one in enumerate(talk(count))]


def features(models: Inference) -> dict:
    return {
        "roast": lambda photo: models.write(RoastRequest(photo)),
        "poem": lambda photo: models.write(PoemRequest(photo)),
        "tags": lambda photo: models.tags(TagsRequest([photo])),
        "funniest of 5": lambda _: rank(thread(5), models),
        "funniest of 500": lambda _: rank(thread(500), models),
    }


async def through_the_library(service: Service, repeats: int) -> None:
    asks = features(service)
    for name, ask in asks.items():
        await measure(name, repeats, ask)
    for name, (label, size) in itertools.product(("roast", "tags"), {"thumbnail": THUMBNAIL, "48 MP": HUGE}.items()):
        await measure(f"{name}, {label}", FEW, asks[name], size)


async def for_a_crowd(service: Service) -> None:
    for name in ("roast", "tags"):
        ask = features(service)[name]
        await measure(
            f"{name}, {CROWD} at once", 1, lambda *photos, ask=ask: asyncio.gather(*map(ask, photos)), photos=CROWD
        )


async def through_http(service: Service, repeats: int) -> None:
    server = serve_api(service, ServeSettings(port=0), "")
    async with server as url, RemoteService(ModelSettings(server_url=url), "") as remote:
        for name, ask in features(remote).items():
            await measure(f"{name}, over HTTP", repeats, ask)


async def through_the_command_line(repeats: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "input")

        async def run(command: str, photo: bytes) -> None:
            file.write_bytes(json.dumps({"id": 0, "messages": talk(5)}).encode() if command == "funniest" else photo)
            subprocess.run([Path(sys.executable).with_name("deadpan"), command, file], check=True, capture_output=True)

        for command in ("--help", "roast", "poem", "tags", "funniest"):
            await measure(f"`deadpan {command}`, with loading", repeats, lambda photo, c=command: run(c, photo))


async def beside_the_peers(service: Service, repeats: int, llama_cpp: Path | None) -> None:
    from benchmarks.stock import stock_peer
    from deadpan.inference.backbones import quieten_transformers
    from deadpan.inference.runtime import Runtime

    async def take_turns(name: str, peer, repeats: int) -> None:
        """Turn and turn about on the same photos, as a shared machine's speed drifts."""
        peer.write("roast", new_photo(0))
        for job in ("roast", "poem"):
            ours, theirs = [], []
            for photo in map(new_photo, range(repeats)):
                ours.append(await timed(features(service)[job], photo))
                theirs.append(await timed(asyncio.to_thread, peer.write, job, photo))
            report(f"{job}, {name}", theirs)
            report(f"{job}, Deadpan beside it: {statistics.median(theirs) / statistics.median(ours):.2f}x", ours)

    quieten_transformers()
    if llama_cpp:
        from benchmarks import engines

        engines.convert(SETTINGS, llama_cpp, folder := Path("runs/gguf"))
        for engine, quantisation in itertools.product(("OpenVINO GenAI", "llama.cpp"), engines.QUANTISATIONS):
            with engines.fast_peer(SETTINGS, llama_cpp, folder, engine, quantisation) as peer:
                await take_turns(f"{engine}, {quantisation}", peer, repeats if engine != "llama.cpp" else FEW)
    await take_turns("stock transformers", stock_peer(SETTINGS, Runtime.choose().device), FEW)


async def main(repeats: int, llama_cpp: Path | None, parts: list[str]) -> None:
    start = time.perf_counter()
    async with Service(SETTINGS) as service:
        print(f"Models loaded in {time.perf_counter() - start:.1f} s\n\n{HEADING}")
        if "library" in parts:
            await through_the_library(service, repeats)
        if "crowd" in parts:
            await for_a_crowd(service)
        if "http" in parts:
            await through_http(service, repeats)
        if "chats" in parts:
            await through_the_chats(service, repeats)
        if "commands" in parts:
            await through_the_command_line(FEW)
        if "peers" in parts:
            await beside_the_peers(service, repeats, llama_cpp)
        status = Path(f"/proc/{service.process.pid}/status").read_text()
    print(f"\nThe model process peaked at {int(status.partition('VmHWM:')[2].split()[0]) / 2**20:.1f} GiB.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--llama-cpp", type=Path, metavar="CHECKOUT", help="also time llama.cpp and OpenVINO GenAI")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    asyncio.run(main(**vars(parser.parse_args())))
