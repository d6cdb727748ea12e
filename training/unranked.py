"""One draft for each order, with no notebook and no judge: what the papers' tables ask of a generator."""

from collections.abc import Sequence

from deadpan.inference.drafter import Drafter, Order, reply_in
from deadpan.training.graded import adapter_file
from deadpan.training.recipe import CORPUS, Run, read_json_lines

BATCH = 24
DRAWN = 2  # The first that comes to an end is taken.


def photos_the_writer_knows() -> set[str]:
    rows = read_json_lines(CORPUS / "scenes.jsonl", CORPUS / "practice-scenes.jsonl")
    return {row["photo"] for row in rows if "photo" in row}


def first_drafts(run: Run, stage: str, orders: Sequence[Order]) -> list[str]:
    drafter = Drafter(run.models.writer, adapter_file(run, stage), run.runtime)
    return [
        reply_in(drafts.texts[0]) if drafts.texts else ""
        for start in range(0, len(orders), BATCH // DRAWN)
        for drafts in drafter.draft(orders[start : start + BATCH // DRAWN], DRAWN, from_notebook=0)
    ]
