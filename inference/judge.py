"""Scores drafts from the states that the writer computed anyway, so ranking costs almost nothing."""

from collections.abc import Mapping, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from deadpan.inference.writer import Draft


def features(drafts: Sequence[Draft]) -> Tensor:
    normalised = [F.normalize(draft.states, dim=1) for draft in drafts]
    return torch.stack([torch.cat([states.mean(0), states[-1]]) for states in normalised])


class Judge:
    def __init__(self, tensors: Mapping[str, Tensor], kind: str) -> None:
        self._weight, self._bias = tensors[f"{kind}.weight"], tensors[f"{kind}.bias"]

    def score(self, drafts: Sequence[Draft]) -> list[float]:
        """Log-odds that each meets the rubric."""
        return (features(drafts) @ self._weight + self._bias).tolist() if drafts else []
