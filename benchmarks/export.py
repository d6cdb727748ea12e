"""The time and memory that `deadpan funniest` takes on Telegram exports of several lengths. From the checkout:

python -m benchmarks.export [MESSAGES...]
"""

import argparse
import itertools
import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from deadpan.training.recipe import read_json_lines

TALKS = read_json_lines(Path(__file__).parent / "quality/conversations-dev.jsonl")


def export(count: int) -> str:
    timed = ((3600 * hour + 1, one) for hour, talk in enumerate(itertools.cycle(TALKS)) for one in talk["messages"])
    messages = [
        {"id": number, "type": "message", "date_unixtime": at, "from": one["speaker"], "text": one["text"]}
        for number, (at, one) in enumerate(itertools.islice(timed, count))
    ]
    return json.dumps({"name": "Club", "type": "private_group", "messages": messages}, indent=1)


def measure(file: Path) -> tuple[float, int]:
    command = [Path(sys.executable).with_name("deadpan"), "funniest", file]
    start, peak, process = time.perf_counter(), 0, psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(one.memory_info().rss for one in (process, *process.children())))
        time.sleep(0.5)
    assert process.returncode == 0
    return time.perf_counter() - start, peak


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("messages", type=int, nargs="*", default=[10_000, 100_000])
    for count in parser.parse_args().messages:
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "result.json")).write_text(export(count))
            seconds, peak = measure(file)
        print(f"{count} messages: {seconds:.0f} s, {peak / 2**20:.0f} MiB", flush=True)
