"""Scores drafts from the states that the writer computed anyway, so ranking costs almost nothing."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from deadpan.inference.drafter import reply_in
from deadpan.inference.originality import words_of
from deadpan.inference.writer import Drafts

FLUENCY_FEATURES = 4


def features(drafts: Drafts) -> Tensor:
    """The reply's mean and last states, and how surprising the writer found the reply and its lead."""
    states, (starts, ends) = F.normalize(drafts.states.float(), dim=2), drafts.spans.T
    rows, places = (torch.arange(size, device=states.device) for size in states.shape[:2])
    in_lead = places < starts[:, None]
    in_reply, length = ~in_lead & (places < ends[:, None]), (ends - starts).clamp(min=1)
    surprisals, lead = drafts.surprisals * in_reply, (drafts.surprisals * in_lead).sum(1)
    fluency = torch.stack([surprisals.sum(1) / length, surprisals.amax(1), surprisals.sum(1), lead], 1)
    mean = (states * in_reply[..., None]).sum(1) / length[:, None]
    return torch.cat([mean, states[rows, ends - 1], fluency], 1)


def habits(draft: str) -> set[str]:
    """A reply's words, and its two-word opening."""
    words = words_of(reply_in(draft))
    return {*words, " ".join(words[:2])}


def wear(drafts: Sequence[str], tolls: Mapping[str, float]) -> Tensor:
    """A pet word can pass the rubric each time, and still wear thin in a chat."""
    return torch.tensor([sum(tolls.get(habit, 0.0) for habit in habits(draft)) for draft in drafts])


class Judge:
    def __init__(
        self, tensors: Mapping[str, Tensor], notes: Mapping[str, Any], kind: str, device: torch.device
    ) -> None:
        self._weight, self._bias = (tensors[f"{kind}.{part}"].to(device) for part in ("weight", "bias"))
        self._tolls = notes["tolls"][kind]
        mean, last, fluency = self._weight.split((len(self._weight) - FLUENCY_FEATURES) // 2)
        self._early_weight = torch.cat([mean, torch.zeros_like(last), fluency])

    def score(self, drafts: Drafts) -> Tensor:
        """The merit that each is expected to have, less the tolls on its pet words."""
        return self._weigh(drafts, self._weight)

    def foresee(self, drafts: Drafts) -> Tensor:
        """The same for unfinished drafts, whose last state says little about how they will end."""
        return self._weigh(drafts, self._early_weight)

    def _weigh(self, drafts: Drafts, weight: Tensor) -> Tensor:
        return (features(drafts) @ weight + self._bias).cpu() - wear(drafts.texts, self._tolls)
