"""Samples the writer's drafts for the practice scenes, ungraded. Once graded, they are what the judges learn from."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from torch import Tensor
from tqdm import tqdm

from deadpan.inference.composer import Drafter
from deadpan.inference.judge import features
from deadpan.inference.prompts import Scene
from deadpan.inference.types import Form, Heat
from deadpan.inference.writer import Draft
from deadpan.training.recipe import CORPUS, Run, read_json_lines

HEAT_CYCLE: tuple[Heat, ...] = ("dry", "dry", "gentle", "dry", "spicy")
FORM_CYCLE: tuple[Form, ...] = ("free", "free", "haiku", "free", "free", "rhyme")
SCENES_PER_POEM = 4


def cached_features(run: Run, adapter: int, row: dict[str, Any], drafts: Callable[[], Sequence[Draft]]) -> Tensor:
    """Sampling fills this cache, so the judges' recipe reads drafts again only after the writer has changed."""
    inputs = (adapter, row["scene"], [draft[-1] for draft in row["drafts"]])
    return run.cached("drafts", inputs, lambda: features(drafts()))


def train(run: Run) -> dict[str, float]:
    drafter, adapter = Drafter(run.models, run.runtime), run.checksum("writer")
    scenes = (CORPUS / "practice-scenes.txt").read_text("utf-8").splitlines()[: run.limit]
    path = run.out / "drafts.jsonl"
    run.out.mkdir(parents=True, exist_ok=True)
    done = {row["scene"] for row in read_json_lines(path)} if path.exists() else set()

    def record(row: dict[str, Any], drafts: Sequence[Draft]) -> None:
        if drafts:
            cached_features(run, adapter, row, lambda: drafts)
            with path.open("a", encoding="utf-8") as file:
                print(json.dumps(row), file=file)

    for seed, scene in enumerate(tqdm(scenes, disable=None)):
        if scene in done:
            continue
        heat = HEAT_CYCLE[seed % len(HEAT_CYCLE)]
        roasts = drafter.roasts(Scene(scene), heat, "", seed)
        lines = [[target, draft.text.strip()] for target, draft in roasts]
        record({"scene": scene, "heat": heat, "drafts": lines}, [draft for _, draft in roasts])
        if seed % SCENES_PER_POEM == 0:
            form = FORM_CYCLE[seed // SCENES_PER_POEM % len(FORM_CYCLE)]
            poems = drafter.poems(Scene(scene), form, "", seed)
            record({"scene": scene, "form": form, "drafts": [[draft.text.strip()] for draft in poems]}, poems)
    return {"scenes": len(scenes)}
