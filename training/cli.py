"""The `deadpan-train` command."""

import argparse
import importlib
import json
import logging
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import SetupError

WRITER = ("imitation", "dip", "reward", "judges", "idioms")
# A name for several recipes, which run in this order.
BUNDLES = {
    "all": ("rating", "tagger", "humour", *WRITER),
    "writer": WRITER,
    "hashtags": ("tagger", "cmkp"),
    "roasts": (*WRITER, "visp"),
    "poems": (*WRITER, "poetic", "i2p", "poem_table"),
}
RECIPES = (*dict.fromkeys(name for names in BUNDLES.values() for name in names), "drafts")
ALONE = ("data", "drafts", "idioms")  # Several processes would write over each other.
TRAINING_BACKBONES = {"sentences": "sentence-transformers/all-MiniLM-L6-v2", "bart": "facebook/bart-base"}
BACKBONES = ("embedder", "describer", "writer", "dialogue")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="deadpan-train", description="Rebuilds Deadpan's models. Run it again to resume after an interruption."
    )
    parser.add_argument(
        "recipes", nargs="+", choices=["data", *BUNDLES, *RECIPES], metavar="RECIPE", help="one of: %(choices)s"
    )
    parser.add_argument("--data", type=Path, metavar="DIR", help="the public data sets")
    parser.add_argument("--out", type=Path, default=Path("runs"), metavar="DIR", help="default: runs")
    parser.add_argument("--limit", type=int, metavar="N", help="rehearse on N examples of each source")
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda or mps")
    for backbone in BACKBONES:
        parser.add_argument(f"--{backbone}", metavar="MODEL", default=ModelSettings.model_fields[backbone].default)
    for backbone, default in TRAINING_BACKBONES.items():
        parser.add_argument(f"--{backbone}", metavar="MODEL", default=default)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    parser = build_parser()
    arguments = parser.parse_args(argv)
    if "data" in arguments.recipes and arguments.data is None:
        parser.error("data needs --data, the folder to fetch into")
    if arguments.limit is not None and arguments.limit < 1:
        parser.error("--limit must be 1 or more")
    try:
        chosen = {name: getattr(arguments, name) for name in (*BACKBONES, "device")}
        models = ModelSettings(weights=str(arguments.out), **chosen)
    except ValidationError:
        parser.error("--device must be auto, cpu, cuda or mps")
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("deadpan").setLevel(logging.INFO)

    from deadpan.inference.backbones import quieten_transformers
    from deadpan.inference.runtime import Runtime
    from deadpan.training.recipe import Run

    quieten_transformers()
    try:
        from accelerate import PartialState

        runtime = Runtime.choose(models.device)
        team = PartialState(cpu=runtime.device.type == "cpu")
        run = Run(
            models,
            replace(runtime, device=team.device) if team.num_processes > 1 and team.device.type == "cuda" else runtime,
            arguments.out,
            arguments.sentences,
            arguments.bart,
            arguments.data,
            arguments.limit,
        )
        for name in dict.fromkeys(name for asked in arguments.recipes for name in BUNDLES.get(asked, [asked])):
            start = time.monotonic()
            module = importlib.import_module(f"deadpan.training.{name}")
            figures = {}
            if team.is_main_process or name not in ALONE:
                figures = module.fetch(arguments.data) if name == "data" else module.train(run)
            figures["seconds"] = time.monotonic() - start
            team.wait_for_everyone()
            team.print(json.dumps({"recipe": name} | {k: round(value, 3) for k, value in figures.items()}), flush=True)
    except SetupError as error:
        print(f"deadpan-train: {error}", file=sys.stderr)
        return 2
    except ModuleNotFoundError as error:
        print(f"deadpan-train: {error}. In the checkout, run: pip install '.[train]'", file=sys.stderr)
        return 2
    return 0
