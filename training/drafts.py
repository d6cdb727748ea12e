"""Samples the writer's drafts for the practice scenes, ungraded. Once graded, they are what the judges learn from."""

import itertools
import json

from tqdm import tqdm

from deadpan.inference.composer import Drafter
from deadpan.inference.prompts import Scene
from deadpan.inference.types import Form, Heat
from deadpan.training.recipe import CORPUS, Run, read_json_lines

HEAT_CYCLE: tuple[Heat, ...] = ("dry", "dry", "gentle", "dry", "spicy")
FORM_CYCLE: tuple[Form, ...] = ("free", "free", "haiku", "free", "free", "rhyme")
SCENES_PER_POEM = 4


def train(run: Run) -> dict[str, float]:
    drafter = Drafter(run.models, run.runtime)
    scenes = (CORPUS / "practice-scenes.txt").read_text("utf-8").splitlines()[: run.limit]
    path = run.out / "drafts.jsonl"
    run.out.mkdir(parents=True, exist_ok=True)
    done = {row["scene"] for row in read_json_lines(path)} if path.exists() else set()
    with path.open("a", encoding="utf-8") as file:
        for (seed, scene), heat in zip(enumerate(tqdm(scenes, disable=None)), itertools.cycle(HEAT_CYCLE)):
            if scene in done:
                continue
            roasts = [[target, draft.text.strip()] for target, draft in drafter.roasts(Scene(scene), heat, "", seed)]
            rows = [{"scene": scene, "heat": heat, "drafts": roasts}]
            if seed % SCENES_PER_POEM == 0:
                form = FORM_CYCLE[seed // SCENES_PER_POEM % len(FORM_CYCLE)]
                poems = [[draft.text.strip()] for draft in drafter.poems(Scene(scene), form, "", seed)]
                rows.append({"scene": scene, "form": form, "drafts": poems})
            file.write("".join(json.dumps(row) + "\n" for row in rows))
            file.flush()
    return {"scenes": len(scenes)}
