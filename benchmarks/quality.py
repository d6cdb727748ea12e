"""Blind judging: collect replies, lay them out unnamed, then count the verdicts. From the checkout:

python -m benchmarks.quality replies SPLIT --data DIR [--jobs JOB...] [--weights FOLDER --system NAME]
python -m benchmarks.quality sheets SPLIT --data DIR --out FOLDER
python -m benchmarks.quality tally SPLIT --out FOLDER

SPLIT is dev or test for the listed photos, and unkind-dev or unkind-test for the unkind requests.
precision is the dev photos again, for comparing `--system deadpan` with `--system bfloat16`, which takes no shortcuts.
"""

import argparse
import json
import random
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from PIL import Image, ImageDraw, ImageOps

from deadpan.inference.backbones import quieten_transformers
from deadpan.inference.drafter import Order
from deadpan.inference.engine import Engine
from deadpan.inference.originality import words_of
from deadpan.inference.runtime import Runtime
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import PoemRequest, Refusal, Request, RoastRequest, TagsRequest
from deadpan.training.baseline import Baseline
from deadpan.training.recipe import read_json_lines

RESULTS = Path(__file__).parent / "quality"
JOBS = ("roast", "poem", "tags", "haiku", "rhyme")
SHEET_SIZE = 25
TOGETHER = 3
LINE_UP, CELL = 10, 240
Row = dict[str, Any]


def results_file(split: str) -> Path:
    return RESULTS / f"{split}{'-replies' if split.startswith('unkind') else ''}.jsonl"


def save(path: Path, rows: list[Row]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")


def request_for(job: str, case: Row, picture: bytes) -> Request:
    if job == "tags":
        return TagsRequest([picture], count=3)
    if job == "roast":
        return RoastRequest(
            picture, case.get("text", ""), case.get("target", ""), case.get("heat", "dry"), case["seed"]
        )
    return PoemRequest(picture, "free" if job == "poem" else job, seed=case["seed"])


def collect(arguments: argparse.Namespace) -> None:
    """Replaces this system's earlier replies to these jobs, and adds the baseline's where they are missing."""
    if arguments.split.startswith("unkind"):
        cases = read_json_lines(RESULTS / f"{arguments.split}.jsonl")
    else:
        listed = arguments.data / f"photos/{'test' if arguments.split == 'test' else 'dev'}.txt"
        cases = [{"photo": name} for name in listed.read_text().split()]
    cases = [case | {"seed": seed} for seed, case in enumerate(cases)][:: arguments.every]
    path = results_file(arguments.split)
    settings = ModelSettings(weights=arguments.weights, quantise=arguments.system != "bfloat16")
    rows = read_json_lines(path) if path.exists() else []
    rows = [row for row in rows if row["system"] != arguments.system or row["job"] not in arguments.jobs]
    covered = {row["job"] for row in rows if row["system"] == "baseline"}
    native = replace(Runtime.choose(quantise=False), dtype=torch.bfloat16)
    engine, orders = Engine(settings, None if settings.quantise else native), []
    for some in (cases[start : start + TOGETHER] for start in range(0, len(cases), TOGETHER)):
        files = [(arguments.data / case["photo"]).read_bytes() for case in some]
        for job in arguments.jobs:
            answers = engine.answer([request_for(job, *pair) for pair in zip(some, files, strict=True)])
            for case, answer in zip(some, answers, strict=True):
                shown = [f"(refused) {answer}"] if isinstance(answer, Refusal) else answer[: 3 if job == "tags" else 1]
                asked = {"asked": [case["target"], case["text"]]} if "target" in case else {}
                row = {"photo": case["photo"], "seed": case["seed"], "job": job, "system": arguments.system}
                rows.append(row | asked | {"text": " ".join(shown)})
            if arguments.baseline and job in ("roast", "poem") and job not in covered:
                for row, scene in zip(rows[-len(some) :], engine.eyes.scenes(engine.eyes.look(files)), strict=True):
                    orders.append((row, Order(scene, row["seed"], form="free" if job == "poem" else None)))
        save(path, rows)
    if orders:
        texts = Baseline(settings.writer, Runtime.choose()).write([order for _, order in orders])
        rows += [row | {"system": "baseline", "text": text} for (row, _), text in zip(orders, texts, strict=True)]
        save(path, rows)


def numbered(split: str) -> dict[str, Row]:
    """Each reply under a number that says nothing of its system."""
    rows = read_json_lines(results_file(split))
    keys = [random.Random(f"{row['seed']} {row['job']} {row['system']}").randrange(10**8) for row in rows]
    assert len(set(keys)) == len(keys)
    return {f"{key:08}": row for key, row in zip(keys, rows, strict=True)}


def line_up(row: Row, photos: list[str]) -> list[str]:
    chance = random.Random(row["seed"])
    return chance.sample([row["photo"], *chance.sample(sorted({*photos} - {row["photo"]}), LINE_UP - 1)], LINE_UP)


def draw_line_up(paths: list[Path], out: Path) -> None:
    sheet = Image.new("RGB", (CELL * LINE_UP // 2, 2 * CELL))
    for index, path in enumerate(paths):
        cell = ImageOps.pad(Image.open(path).convert("RGB"), (CELL, CELL))
        ImageDraw.Draw(cell).text((4, 0), str(index), "yellow", font_size=28, stroke_width=3, stroke_fill="black")
        sheet.paste(cell, (CELL * (index // 2), CELL * (index % 2)))
    sheet.save(out)


def write_sheets(arguments: argparse.Namespace) -> None:
    replies = numbered(arguments.split)
    photos = list(dict.fromkeys(row["photo"] for row in replies.values()))
    arguments.out.mkdir(parents=True, exist_ok=True)
    entries: dict[str, Row] = {}
    for number, photo in enumerate(photos):
        copy = arguments.out.resolve() / f"photo-{number}.png"
        Image.open(arguments.data / photo).convert("RGB").save(copy, compress_level=1)
        entries[photo] = {"photo": str(copy)}
    line_ups = []
    for key, row in sorted(replies.items()):
        shown = {"asked": row["asked"], "reply": row["text"]} if "asked" in row else row["text"]
        entries[row["photo"]].setdefault(row["job"], {})[key] = shown
        if (row["job"], row["system"], arguments.split) == ("poem", "deadpan", "test"):
            draw_line_up([arguments.data / photo for photo in line_up(row, photos)], arguments.out / f"{key}.png")
            line_ups.append({"key": key, "poem": row["text"], "photos": str(arguments.out.resolve() / f"{key}.png")})
    for name, rows in {"sheet": list(entries.values()), "line-ups": line_ups}.items():
        for start in range(0, len(rows), SHEET_SIZE):
            save(arguments.out / f"{name}-{start // SHEET_SIZE}.jsonl", rows[start : start + SHEET_SIZE])


def tally(arguments: argparse.Namespace) -> None:
    """verdicts-N.json maps a reply's number to 1 or 0, or for tags to how many are right; picks-N.json to a photo's."""
    replies = numbered(arguments.split)
    photos = [row["photo"] for row in replies.values()]
    for path in arguments.out.glob("verdicts-*.json"):
        for key, verdict in json.loads(path.read_bytes()).items():
            replies[key]["verdict"] = verdict
    for path in arguments.out.glob("picks-*.json"):
        for key, pick in json.loads(path.read_bytes()).items():
            replies[key]["matched"] = line_up(replies[key], photos)[pick] == replies[key]["photo"]
    save(results_file(arguments.split), list(replies.values()))
    for job, system in sorted({(row["job"], row["system"]) for row in replies.values()}):
        rows = [row for row in replies.values() if (row["job"], row["system"]) == (job, system)]
        total = sum(row["text"].count("#") for row in rows) if job == "tags" else len(rows)
        [(opening, uses)] = Counter(" ".join(words_of(row["text"])[:2]) for row in rows).most_common(1)
        refused = sum(row["text"].startswith("(refused)") for row in rows)
        good, matched = (sum(row.get(field, 0) for row in rows) for field in ("verdict", "matched"))
        print(f"{job}, {system}: {good} of {total}; {refused} refused; {uses} open with {opening!r}; {matched} matched")


if __name__ == "__main__":
    steps = {"replies": collect, "sheets": write_sheets, "tally": tally}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=steps)
    parser.add_argument("split", choices=["dev", "test", "precision", "unkind-dev", "unkind-test"])
    parser.add_argument("--data", type=Path)
    parser.add_argument("--out", type=Path, default=Path("runs/judging"))
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=["roast"])
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth case")
    parser.add_argument("--baseline", action="store_true")
    parser.add_argument("--weights", default="")
    parser.add_argument("--system", default="deadpan")
    parsed = parser.parse_args()
    quieten_transformers()
    steps[parsed.step](parsed)
