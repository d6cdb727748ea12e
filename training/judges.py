"""The judges' recipe: linear heads on the writer's states, from rubric labels of its own drafts."""

import functools
import zlib
from collections.abc import Callable
from typing import Any

import torch
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from torch import Tensor
from tqdm import tqdm

from deadpan.inference import weightfile
from deadpan.inference.composer import Drafter, without_target
from deadpan.inference.prompts import Scene, aimed_at, poem_cue, roast_cue
from deadpan.inference.writer import Draft, Writer
from deadpan.training.drafts import cached_features
from deadpan.training.recipe import CORPUS, Run, read_json_lines

FOLDS = 5
PENALTY = 8000
FLUENCY_FEATURES = 3
FLUENCY_EMPHASIS = 12
MEETS_RUBRIC = 2


def read_drafts(writer: Callable[[], Writer], row: dict[str, Any]) -> list[Draft]:
    prompt = Scene(row["scene"]).prompt()
    if "form" in row:
        return writer().read(prompt + poem_cue(row["form"], ""), [text for _, text in row["drafts"]])
    texts = [f"{aimed_at(target)} {text}" for _, target, text in row["drafts"]]
    return [without_target(draft, writer())[1] for draft in writer().read(prompt + roast_cue(row["heat"]), texts)]


def fit(vectors: Tensor, grades: Tensor) -> tuple[Tensor, Tensor]:
    """Ridge regression onto the grade. Fluency is three features among thousands, so it is penalised less."""
    mean, spread = vectors.mean(0), vectors.std(0).clamp(min=1e-6)
    spread[-FLUENCY_FEATURES:] /= FLUENCY_EMPHASIS
    model = Ridge(PENALTY).fit(((vectors - mean) / spread).numpy(), grades.numpy())
    weight = torch.from_numpy(model.coef_).float() / spread
    return weight, float(model.intercept_) - weight @ mean


def train(run: Run) -> dict[str, float]:
    writer = functools.cache(lambda: Drafter(run.models, run.runtime).writer)
    adapter = run.checksum("writer")
    tensors: dict[str, Tensor] = {}
    figures: dict[str, float] = {}
    for kind in ("roast", "poem"):
        rows = read_json_lines(CORPUS / f"graded-{kind}s.jsonl")[: run.limit]
        vectors = torch.cat(
            [
                cached_features(run, adapter, row, functools.partial(read_drafts, writer, row))
                for row in tqdm(rows, kind, disable=None)
            ]
        )
        grades = torch.tensor([draft[0] for row in rows for draft in row["drafts"]])
        folds = torch.tensor([zlib.crc32(row["scene"].encode()) % FOLDS for row in rows for _ in row["drafts"]])
        scores = torch.empty(len(grades))
        for fold in range(FOLDS):
            weight, bias = fit(vectors[folds != fold], grades[folds != fold])
            scores[folds == fold] = vectors[folds == fold] @ weight + bias
        tensors[f"{kind}.weight"], tensors[f"{kind}.bias"] = fit(vectors, grades)

        good, lengths = grades >= MEETS_RUBRIC, [len(row["drafts"]) for row in rows]
        scenes = list(zip(scores.split(lengths), good.split(lengths), strict=True))
        figures |= {
            f"{kind} drafts": len(good),
            f"{kind} AUC": roc_auc_score(good, scores),
            f"{kind}: a random draft is good": float(good.float().mean()),
            f"{kind}: the judge's pick is good": sum(bool(ok[score.argmax()]) for score, ok in scenes) / len(scenes),
            f"{kind}: any draft is good": sum(bool(ok.any()) for _, ok in scenes) / len(scenes),
        }
    weightfile.save(run.output("judges"), tensors, run.models.writer)
    return figures
