"""The losses that every generator is trained by: cross-entropy, PPO, and ViSP's contrastive term."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor

Source = TypeVar("Source")
Input = TypeVar("Input", contravariant=True)
CONTRAST_TEMPERATURE = 0.07


@dataclass(frozen=True)
class Branch:
    cue: str
    """Read by the generator, but not learnt."""
    text: str


@dataclass(frozen=True)
class Candidate:
    branch: Branch
    reward: float
    drawn: Tensor
    """Each token's log-probability under the model that drew it."""
    at_start: Tensor
    """The same under the model that reward training started from."""


@dataclass(frozen=True)
class Group(Generic[Source]):
    source: Source
    references: Sequence[Branch] = ()
    candidates: Sequence[Candidate] = ()

    @property
    def branches(self) -> list[Branch]:
        """Each once, though a candidate may also be a reference."""
        return list(dict.fromkeys([*self.references, *(candidate.branch for candidate in self.candidates)]))


@dataclass(frozen=True)
class Reading:
    """How a generator reads one source's branches."""

    log_odds: Sequence[Tensor]
    source_embedding: Tensor
    branch_embeddings: Tensor


class Policy(Protocol[Input]):
    def read(self, sources: Sequence[Input], branches: Sequence[Sequence[Branch]]) -> list[Reading]: ...


@dataclass(frozen=True)
class Objective:
    imitation: float = 1.0
    reward: float = 0.0
    contrast: float = 0.0
    anchor: float = 0.05
    """The price of drifting from the starting model, per nat and token."""
    clip: float = 0.2
    """How far a token's log-probability may move on the strength of one draw."""


def _surrogate(log_odds: Tensor, candidate: Candidate, advantage: float, objective: Objective) -> Tensor:
    log_odds = log_odds[: len(candidate.drawn)]
    moved, drift = (log_odds - earlier.to(log_odds) for earlier in (candidate.drawn, candidate.at_start))
    gain = torch.minimum(advantage * moved.exp(), advantage * moved.clamp(-objective.clip, objective.clip).exp())
    return objective.anchor * drift.square() / 2 - gain


def policy_loss(policy: Policy[Source], groups: Sequence[Group[Source]], objective: Objective) -> Tensor:
    readings = policy.read([group.source for group in groups], [group.branches for group in groups])
    imitation: list[Tensor] = []
    reward: list[Tensor] = []
    contrast: list[Tensor] = []
    for group, reading in zip(groups, readings, strict=True):
        imitation += [-reading.log_odds[group.branches.index(branch)] for branch in group.references]
        if not group.candidates:
            continue
        rewards = torch.tensor([candidate.reward for candidate in group.candidates])
        places = [group.branches.index(candidate.branch) for candidate in group.candidates]
        for place, candidate, advantage in zip(places, group.candidates, rewards - rewards.mean(), strict=True):
            reward.append(_surrogate(reading.log_odds[place], candidate, float(advantage), objective))
        likeness = F.cosine_similarity(reading.branch_embeddings[places].float(), reading.source_embedding.float())
        contrast.append(-(likeness / CONTRAST_TEMPERATURE).log_softmax(0)[int(rewards.argmax()), None])
    terms = [(objective.imitation, imitation), (objective.reward, reward), (objective.contrast, contrast)]
    return torch.stack([weight * torch.cat(term).mean() for weight, term in terms if weight and term]).sum()
