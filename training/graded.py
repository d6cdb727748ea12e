"""The graded drafts, as read by the stage of the writer that wrote them."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor
from tqdm import tqdm

from deadpan.inference import weightfile
from deadpan.inference.drafter import Drafter, Order
from deadpan.inference.prompts import Scene
from deadpan.inference.writer import Drafts
from deadpan.training.recipe import CORPUS, Run, checksum, read_json_lines

MADE_BY = {"imitator": "imitation", "apprentice": "reward"}
STAGES = (*MADE_BY, "writer")
MEETS_RUBRIC = 2
Row = dict[str, Any]
Grade = Callable[[Row], Tensor]


def graded_rows(stage: str) -> list[Row]:
    paths = sorted(CORPUS.glob(f"graded/{stage}-*.jsonl"))
    return [row | {"batch": path.stem} for path in paths for row in read_json_lines(path)]


def passes(row: Row) -> Tensor:
    """For each draft, the share of its strict graders who found that it meets the rubric."""
    return (torch.tensor(row["strict"]) >= MEETS_RUBRIC).float().mean(0)


def lenient_grade(row: Row) -> Tensor:
    return torch.tensor(row["grades"]).float()


def strict_merit(row: Row) -> Tensor:
    """Meeting the rubric counts double, since making sense is easier to learn and worth less."""
    return torch.tensor(row["strict"]).float().mean(0) + passes(row)


def order_of(row: Row) -> Order:
    return Order(Scene(row["scene"], row.get("words", "")), row["seed"], row.get("heat", "dry"), row.get("form"))


def adapter_file(run: Run, stage: str) -> Path:
    return run.made_by(MADE_BY[stage], stage) if stage in MADE_BY else run.models.weights_file(stage)


def _cache_file(run: Run, stage: str, row: Row, texts: list[str]) -> Path:
    return run.scratch("drafts", (checksum(adapter_file(run, stage)), order_of(row).prompt, texts))


def remember(run: Run, stage: str, row: Row, drafts: Drafts) -> None:
    """Sampling fills this cache, so drafts are read again only after the writer has changed."""
    tensors = {"states": drafts.states.bfloat16(), "surprisals": drafts.surprisals, "spans": drafts.spans.contiguous()}
    weightfile.write_atomically(_cache_file(run, stage, row, drafts.texts), tensors)


def read_graded(run: Run, stage: str, kind: str) -> Iterator[tuple[Row, Drafts]]:
    adapter = adapter_file(run, stage)
    drafter = functools.cache(lambda: Drafter(run.models.writer, adapter, run.runtime))
    for row in tqdm([row for row in graded_rows(stage) if order_of(row).kind == kind][: run.limit], kind, disable=None):
        if not (path := _cache_file(run, stage, row, row["drafts"])).exists():
            remember(run, stage, row, drafter().writer.read(order_of(row).prompt, row["drafts"]))
        yield row, Drafts(row["drafts"], **load_file(path))
