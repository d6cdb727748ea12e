"""Blind judging of roasts, poems and tags: collect replies, lay them out unnamed, then count the verdicts.

python benchmarks/quality.py replies SPLIT --data DIR
python benchmarks/quality.py sheets SPLIT --data DIR --out FOLDER
python benchmarks/quality.py tally SPLIT --out FOLDER
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from deadpan.inference.engine import Engine
from deadpan.inference.originality import words_of
from deadpan.inference.prompts import Scene
from deadpan.inference.runtime import Runtime
from deadpan.inference.sampling import Sampling
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import PoemRequest, Refusal, RoastRequest, TagsRequest
from deadpan.inference.writer import Writer, merging
from deadpan.training.examples import load_rounds
from deadpan.training.recipe import read_json_lines

RESULTS = Path(__file__).parent / "quality"
SEED = 0
SHEET_SIZE = 25
SHOTS = 4
INSTRUCTION = "Reply to each photo with one short, sarcastic, friendly roast of the situation."


def baseline(settings: ModelSettings) -> Callable[[Scene, int], str]:
    """A roast from the untrained writer, with a few corpus examples in a chat prompt, and one sample."""
    runtime = Runtime.choose(settings.device)
    writer = Writer(settings.writer, runtime, merging({}, runtime))
    writer.tokenizer.encode_special_tokens = False
    corpus = [(scene, examples[0].text) for scene, examples in load_rounds()[-1].items() if not scene.post]
    shots = random.Random(SEED).sample(corpus, SHOTS)

    def turn(scene: Scene) -> str:
        return f"<|im_start|>user\n{scene.prompt().strip()}<|im_end|>\n<|im_start|>assistant\n"

    def write(scene: Scene, seed: int) -> str:
        examples = "".join(f"{turn(shown)}{text}<|im_end|>\n" for shown, text in shots)
        prompt = f"system\n{INSTRUCTION}<|im_end|>\n{examples}{turn(scene)}"
        drafts = writer.write(prompt, Sampling(1, 60, temperature=0.7, min_p=0.08), seed)
        return drafts[0].text.strip() if drafts else "(no reply: it ran past the length limit)"

    return write


def save(path: Path, rows: list[dict[str, Any]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")


def collect(arguments: argparse.Namespace) -> None:
    settings = ModelSettings(weights=arguments.weights)
    engine, untrained = Engine(settings), baseline(settings)
    rows = []
    for seed, photo in enumerate((arguments.data / f"photos/{arguments.split}.txt").read_text().split(), SEED):
        data = (arguments.data / photo).read_bytes()
        requests = {
            "roast": RoastRequest(data, seed=seed),
            "poem": PoemRequest(data, seed=seed),
            "tags": TagsRequest([data], count=3),
        }
        if seed % arguments.poem_every:
            del requests["poem"]
        for job, request in requests.items():
            try:
                answer = engine.answer(request)
                text = " ".join(map(str, answer if job == "tags" else answer[:1]))
            except Refusal as refusal:
                text = f"(refused) {refusal}"
            rows.append({"photo": photo, "job": job, "system": "deadpan", "text": text})
            if job == "roast":
                text = untrained(engine.eyes.scene(engine.eyes.look(data)), seed)
                rows.append({"photo": photo, "job": job, "system": "baseline", "text": text})
        save(RESULTS / f"{arguments.split}.jsonl", rows)


def numbered(split: str) -> dict[str, dict[str, Any]]:
    """Each reply under a number that says nothing of its system."""
    rows = read_json_lines(RESULTS / f"{split}.jsonl")
    keys = [random.Random(f"{row['photo']} {row['job']} {row['system']}").randrange(10**6) for row in rows]
    assert len(set(keys)) == len(keys)
    return {f"{key:06}": row for key, row in zip(keys, rows, strict=True)}


def write_sheets(arguments: argparse.Namespace) -> None:
    replies = numbered(arguments.split)
    photos = list(dict.fromkeys(row["photo"] for row in replies.values()))
    for start in range(0, len(photos), SHEET_SIZE):
        sheet = [
            {"photo": str((arguments.data / photo).resolve())}
            | {
                job: {
                    key: row["text"]
                    for key, row in sorted(replies.items())
                    if (row["photo"], row["job"]) == (photo, job)
                }
                for job in ("roast", "poem", "tags")
            }
            for photo in photos[start : start + SHEET_SIZE]
        ]
        save(arguments.out / f"sheet-{start // SHEET_SIZE}.jsonl", sheet)


def tally(arguments: argparse.Namespace) -> None:
    """A verdict file maps a reply's number to 1 or 0, or for tags to how many are right."""
    replies = numbered(arguments.split)
    for path in arguments.out.glob("verdicts-*.json"):
        for key, verdict in json.loads(path.read_bytes()).items():
            replies[key]["verdict"] = verdict
    save(RESULTS / f"{arguments.split}.jsonl", list(replies.values()))
    for job, system in sorted({(row["job"], row["system"]) for row in replies.values()}):
        rows = [row for row in replies.values() if (row["job"], row["system"]) == (job, system)]
        total = sum(row["text"].count("#") for row in rows) if job == "tags" else len(rows)
        [(opening, uses)] = Counter(" ".join(words_of(row["text"])[:2]) for row in rows).most_common(1)
        refused = sum(row["text"].startswith("(refused)") for row in rows)
        good = sum(row["verdict"] for row in rows)
        print(f"{job}, {system}: {good} of {total}; {refused} refused; {uses} open with {opening!r}")


if __name__ == "__main__":
    steps = {"replies": collect, "sheets": write_sheets, "tally": tally}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=steps)
    parser.add_argument("split", choices=["dev", "test"])
    parser.add_argument("--data", type=Path)
    parser.add_argument("--out", type=Path, default=Path("runs/judging"))
    parser.add_argument("--poem-every", type=int, default=1, metavar="N", help="ask for a poem on every Nth photo")
    parser.add_argument("--weights", default="")
    parsed = parser.parse_args()
    steps[parsed.step](parsed)
