"""Reward training for the small generators, which are quick enough to draw new candidates as they learn."""

import copy
import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Generic

import torch
from torch import Tensor, nn

from deadpan.training.loop import optimise, trainable
from deadpan.training.policy import Branch, Candidate, Group, Objective, Reading, Source, policy_loss

Reward = Callable[[Sequence[Source], Sequence[Sequence[str]]], Sequence[Tensor]]
CANDIDATES = 4


class Generator(nn.Module, Generic[Source]):
    def read(self, sources: Sequence[Source], branches: Sequence[Sequence[Branch]]) -> list[Reading]:
        raise NotImplementedError

    def write(self, sources: Sequence[Source], count: int) -> list[list[str]]:
        raise NotImplementedError


def mean_state(states: Tensor, present: Tensor) -> Tensor:
    return (states * present[..., None]).sum(1) / present.sum(1, keepdim=True)


def readings(log_odds: Sequence[Tensor], sources: Tensor, branches: Tensor, counts: list[int]) -> list[Reading]:
    """Split what was computed for a flat batch of branches by source."""
    remaining = iter(log_odds)
    parts = zip(sources, branches.split(counts), strict=True)
    return [Reading([next(remaining) for _ in some], source, some) for source, some in parts]


def imitate(
    generator: Generator[Source], batches: Sequence[Sequence[Group[Source]]], rate: float, checkpoint: Path
) -> None:
    loss_of = functools.partial(policy_loss, generator.train(), objective=Objective())
    optimise(trainable(generator), batches, loss_of, rate, checkpoint, checkpoints=3)
    generator.eval()


def reinforce(
    start: Generator[Source],
    batches: Sequence[Sequence[Group[Source]]],
    reward: Reward[Source],
    objective: Objective,
    rate: float,
    checkpoint: Path,
    steps_per_draw: int,
) -> Generator[Source]:
    """Train a copy. With one step for each draw nothing is ever clipped: that is policy gradient with a baseline."""
    generator = copy.deepcopy(start)

    @functools.lru_cache(1)
    @torch.no_grad()
    def draw(index: int) -> list[Group[Source]]:
        sources = [group.source for group in batches[index]]
        texts = generator.write(sources, CANDIDATES)
        branches = [[Branch("", text) for text in some] for some in texts]
        now, at_start = generator.read(sources, branches), start.read(sources, branches)
        drawn = zip(batches[index], branches, reward(sources, texts), now, at_start, strict=True)
        return [
            replace(group, candidates=list(map(Candidate, some, scores.tolist(), new.log_odds, old.log_odds)))
            for group, some, scores, new, old in drawn
        ]

    def loss_of(step: int) -> Tensor:
        index, part = divmod(step, steps_per_draw)
        weight = objective.reward * min(1.0, 3 * (index + 1) / len(batches))
        groups = draw(index)[part::steps_per_draw] or draw(index)
        return policy_loss(generator, groups, replace(objective, reward=weight))

    optimise(trainable(generator), range(len(batches) * steps_per_draw), loss_of, rate, checkpoint, checkpoints=3)
    return generator
