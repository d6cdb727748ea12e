"""The judges' recipe: linear heads on the writer's states, from rubric labels of its own drafts, and for digs."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
from sklearn.metrics import roc_auc_score
from torch import Tensor

from deadpan.inference import weightfile
from deadpan.inference.drafter import SAMPLING
from deadpan.inference.judge import FLUENCY_FEATURES, features, wear
from deadpan.training.digs import fit_dig_head
from deadpan.training.graded import STAGES, Grade, Row, passes, read_graded, strict_merit
from deadpan.training.recipe import Run
from deadpan.training.tolls import fit_tolls

FOLDS = 5
PENALTY = 10000
FLUENCY_EMPHASIS = 12


@dataclass(frozen=True)
class Labelled:
    rows: list[Row]
    vectors: Tensor
    grades: Tensor

    @classmethod
    def read(cls, run: Run, stages: Sequence[str], kind: str, grade: Grade) -> Self:
        read = [(row, features(drafts)) for s in stages for row, drafts in read_graded(run, s, kind)]
        rows = [row for row, _ in read]
        return cls(rows, torch.cat([vectors for _, vectors in read]), torch.cat(list(map(grade, rows))))

    def fit(self, chosen: Tensor | slice = slice(None)) -> tuple[Tensor, Tensor]:
        """Ridge regression onto the grade. Fluency is a few features among thousands, so it is penalised less."""
        vectors, grades = self.vectors[chosen], self.grades[chosen]
        mean, spread = vectors.mean(0), vectors.std(0).clamp(min=1e-6)
        spread[-FLUENCY_FEATURES:] /= FLUENCY_EMPHASIS
        scaled = (vectors - mean) / spread
        likeness = scaled @ scaled.T + PENALTY * torch.eye(len(scaled))
        weight = scaled.T @ torch.linalg.solve(likeness, grades - grades.mean()) / spread
        return weight, grades.mean() - weight @ mean

    def cross_validate(self) -> list[Tensor]:
        """Each row's scores, from a judge that never saw its scene."""
        scenes = sorted({row["scene"] for row in self.rows}, key=lambda scene: zlib.crc32(scene.encode()))
        folds = torch.tensor([scenes.index(row["scene"]) % FOLDS for row in self.rows for _ in row["drafts"]])
        scores = torch.empty(len(folds))
        for fold in folds.unique():
            weight, bias = self.fit(folds != fold)
            scores[folds == fold] = self.vectors[folds == fold] @ weight + bias
        return list(scores.split([len(row["drafts"]) for row in self.rows]))


def ranking_figures(rows: Sequence[Row], scores: Sequence[Tensor], label: str) -> dict[str, float]:
    good = list(map(passes, rows))
    picks = [float(ok[score.argmax()]) for ok, score in zip(good, scores, strict=True)]
    return {
        f"{label}: scenes": len(rows),
        f"{label}: a random draft is good": float(torch.stack([ok.mean() for ok in good]).mean()),
        f"{label}: the pick is good": sum(picks) / len(rows),
        f"{label}: any draft is good": sum(float(ok.max()) for ok in good) / len(rows),
        f"{label}: AUC": roc_auc_score(torch.cat(good) > 0, torch.cat(list(scores))),
    }


def train(run: Run) -> dict[str, float]:
    tensors, figures = fit_dig_head(run)
    tolls: dict[str, dict[str, float]] = {}
    for kind in SAMPLING:
        labelled = Labelled.read(run, STAGES, kind, strict_merit)
        tensors[f"{kind}.weight"], tensors[f"{kind}.bias"] = labelled.fit()
        scored = list(zip(labelled.rows, labelled.cross_validate(), strict=True))
        # The last batch is the one drawn as in service, so the tolls are fitted to it.
        for batch in dict.fromkeys(row["batch"] for row in labelled.rows):
            rows, scores = zip(*(pair for pair in scored if pair[0]["batch"] == batch), strict=True)
            figures |= ranking_figures(rows, scores, batch)
        tolls[kind] = fit_tolls(rows, scores)
        charged = [some - wear(row["drafts"], tolls[kind]) for row, some in zip(rows, scores, strict=True)]
        figures |= ranking_figures(rows, charged, f"{batch}, with tolls")
    weightfile.save(run.output("judges"), tensors, run.models.writer, tolls=tolls)
    return figures
