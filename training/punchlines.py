"""Tunes the dialogue backbone's adapters and BCSI together, and scores them the CCL2020 way."""

import functools
import random
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import torch
import torch.nn.functional as F
from sklearn.metrics import f1_score
from torch import Tensor, nn

from deadpan.inference.bcsi import Bcsi
from deadpan.inference.messages import MessageEncoder
from deadpan.training.dialogues import Dialogue
from deadpan.training.loop import optimise, trainable
from deadpan.training.lora import Adapters
from deadpan.training.recipe import Run

RANK = 16
FIRST_TUNED_LAYER = 2
RATE = 6e-4
POSITIVE_WEIGHT = 2.0
BATCH_LINES = 32
VARIANTS = {"plain encoder": (False, False), "BSI": (True, False), "BCI": (False, True), "BCSI": (True, True)}

Batch = Sequence[Dialogue]


def texts_of(batch: Batch) -> list[str]:
    return [line.text for dialogue in batch for line in dialogue.lines]


def speakers_of(batch: Batch) -> list[list[int]]:
    return [[line.speaker for line in dialogue.lines] for dialogue in batch]


def batches_of(passes: Sequence[Sequence[Dialogue]]) -> list[Batch]:
    shuffler = random.Random(0)
    batches: list[list[Dialogue]] = [[]]
    for dialogues in passes:
        pieces = [piece for dialogue in dialogues for piece in dialogue.pieces(BATCH_LINES)]
        for piece in shuffler.sample(pieces, len(pieces)):
            if len(texts_of(batches[-1])) >= BATCH_LINES:
                batches.append([])
            batches[-1].append(piece)
    return list(batches)


def loss_for(logits: Tensor, batch: Batch) -> Tensor:
    labels = torch.cat([dialogue.labels() for dialogue in batch]).to(logits.device)
    known, weight = ~labels.isnan(), logits.new_tensor(POSITIVE_WEIGHT)
    total = F.binary_cross_entropy_with_logits(logits[known], labels[known], pos_weight=weight, reduction="sum")
    return total / BATCH_LINES


class Learner:
    """The paper's four variants, each with its own layers, on one tuned encoder."""

    def __init__(self, run: Run) -> None:
        torch.manual_seed(0)
        self.adapters = Adapters(RANK, FIRST_TUNED_LAYER, run.runtime)
        self.encoder = MessageEncoder(run.models.dialogue, run.runtime, self.adapters)
        variants = {name: Bcsi(self.encoder.width, *parts) for name, parts in VARIANTS.items()}
        self.variants = nn.ModuleDict(variants).to(run.runtime.device)
        self.bcsi = variants["BCSI"]

    def logits(self, batch: Batch) -> dict[str, Tensor]:
        states = self.encoder.states(texts_of(batch))
        return {name: one(one.encode(states), speakers_of(batch)) for name, one in self.variants.items()}  # type: ignore[operator]

    def learn(self, batches: Sequence[Batch], checkpoint: Path) -> None:
        def loss_of(batch: Batch) -> Tensor:
            return torch.stack([loss_for(logits, batch) for logits in self.logits(batch).values()]).mean()

        self.variants.train()
        optimise(self.adapters.parameters | trainable(self.variants), batches, loss_of, RATE, checkpoint)
        self.variants.eval()


def official_score(said: Sequence[Tensor], dialogues: Batch) -> tuple[float, float]:
    """The punchlines' F1, and accuracy averaged per dialogue, in per cent."""
    truths = [torch.tensor(dialogue.answers["punchline"]) for dialogue in dialogues]
    accuracy = sum(float((one == truth).float().mean()) for one, truth in zip(said, truths, strict=True)) / len(truths)
    return 100 * float(f1_score(torch.cat(truths), torch.cat(list(said)), zero_division=0)), 100 * accuracy


@torch.no_grad()
def contest(logits_of: Callable[[Batch], Mapping[str, Tensor]], dev: Batch, test: Batch) -> dict[str, float]:
    """Each model's test figures, at the threshold that scores best on `dev`."""

    def score(name: str, logits: Sequence[Mapping[str, Tensor]], split: Batch, threshold: float) -> tuple[float, float]:
        return official_score([one[name][:, 0].cpu() > threshold for one in logits], split)

    on_dev, on_test = ([logits_of([dialogue]) for dialogue in split] for split in (dev, test))
    figures = {}
    for name in on_dev[0]:
        trial = functools.partial(score, name, on_dev, dev)
        threshold = max(torch.linspace(-1, 1.5, 26).tolist(), key=lambda value: sum(trial(value)))
        figures[f"{name}, score on dev"] = sum(trial(threshold))
        figures[f"{name}, F1"], figures[f"{name}, accuracy"] = score(name, on_test, test, threshold)
    return figures
