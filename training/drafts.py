"""Samples the newest writer in `--out` on practice scenes for which it has no grades, real photos first."""

import json
from typing import Any

from tqdm import tqdm

from deadpan.inference.drafter import Drafter
from deadpan.inference.types import Form, Heat
from deadpan.inference.writer import Drafts
from deadpan.training.graded import STAGES, adapter_file, graded_rows, order_of, remember
from deadpan.training.recipe import CORPUS, Run, read_json_lines

HEAT_CYCLE: tuple[Heat, ...] = ("dry", "dry", "gentle", "dry", "spicy")
FORM_CYCLE: tuple[Form, ...] = ("free", "free", "haiku", "free", "free", "free", "rhyme")
SCENES_PER_POEM = 2
TOGETHER = 12
COUNT = 10
BATCH = 4


def worth_grading(drafter: Drafter, row: dict[str, Any], drafts: Drafts) -> Drafts:
    """Those fit to send, less any whose text would be split into other tokens than it was written in."""
    texts = zip(drafts.texts, drafts.spans[:, 1].tolist(), strict=True)
    fit = [len(drafter.writer.encode(text)) == length and drafter.is_fit(order_of(row), text) for text, length in texts]
    return drafts.only([index for index, is_fit in enumerate(fit) if is_fit])


def train(run: Run) -> dict[str, float]:
    stage = next((stage for stage in reversed(STAGES) if run.output(stage).exists()), "writer")
    drafter, path = Drafter(run.models.writer, adapter_file(run, stage), run.runtime), run.out / "drafts.jsonl"
    run.out.mkdir(parents=True, exist_ok=True)
    path.touch()
    done = {row["scene"] for rows in (graded_rows(stage), read_json_lines(path)) for row in rows}
    scenes = read_json_lines(CORPUS / "practice-scenes.jsonl")
    fresh = [scene | {"seed": seed} for seed, scene in enumerate(scenes) if scene["scene"] not in done]
    fresh = sorted(fresh, key=lambda scene: "photo" not in scene)[: run.limit]
    for start in tqdm(range(0, len(fresh), TOGETHER), disable=None):
        some = fresh[start : start + TOGETHER]
        rows = [row | {"heat": HEAT_CYCLE[row["seed"] % len(HEAT_CYCLE)]} for row in some]
        rows += [row | {"form": FORM_CYCLE[row["seed"] % len(FORM_CYCLE)]} for row in some[::SCENES_PER_POEM]]
        lines = []
        for batch in (rows[at : at + BATCH] for at in range(0, len(rows), BATCH)):
            for row, written in zip(batch, drafter.draft(list(map(order_of, batch)), COUNT), strict=True):
                if len((drafts := worth_grading(drafter, row, written)).texts) > 1:
                    remember(run, stage, row, drafts)
                    lines.append(json.dumps(row | {"drafts": drafts.texts}, ensure_ascii=False) + "\n")
        with path.open("a", encoding="utf-8") as file:
            file.writelines(lines)
    return {"scenes": len(fresh)}
