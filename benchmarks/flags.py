"""How often the automatic flag finds the joke, and how often it keeps still. From the checkout:

python -m benchmarks.flags SPLIT
"""

import argparse
import asyncio
import io
from collections import Counter
from pathlib import Path

from deadpan.adapters.threads import read_threads
from deadpan.bot.ranking import rank
from deadpan.inference.service import Service
from deadpan.inference.settings import ModelSettings
from deadpan.training.recipe import read_json_lines


async def main(split: str) -> None:
    path, counts = Path(__file__).parent / f"quality/conversations-{split}.jsonl", Counter[str]()
    async with Service(ModelSettings(), ["humour"]) as models:
        for case, thread in zip(read_json_lines(path), read_threads(io.BytesIO(path.read_bytes())), strict=True):
            flagged = (await rank(thread.messages, models)).flagged
            counts[case["kind"]] += 1
            counts["jokes"] += case["joke"] is not None
            counts[f"flags in {case['kind']}"] += flagged is not None
            counts["right"] += flagged is not None and flagged == case["joke"]
    print(f"Lively: {counts['right']} of {counts['jokes']} jokes found, in {counts['flags in lively']} flags")
    print(f"Serious: {counts['flags in serious']} of {counts['serious']} flagged")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("split", choices=["dev", "test"])
    asyncio.run(main(parser.parse_args().split))
