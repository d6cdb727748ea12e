"""Scores drafts from the states that the writer computed anyway, so ranking costs almost nothing."""

from collections.abc import Mapping, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from deadpan.inference.writer import Draft


def features(drafts: Sequence[Draft]) -> Tensor:
    rows = []
    for draft in drafts:
        states, surprisals = F.normalize(draft.states, dim=1), draft.surprisals
        fluency = torch.stack([surprisals.mean(), surprisals.max(), surprisals.sum()])
        rows.append(torch.cat([states.mean(0), states[-1], fluency]))
    return torch.stack(rows)


class Judge:
    def __init__(self, tensors: Mapping[str, Tensor], kind: str) -> None:
        self._weight, self._bias = tensors[f"{kind}.weight"], tensors[f"{kind}.bias"]

    def score(self, drafts: Sequence[Draft]) -> list[float]:
        """The grade that each is expected to get, from 0 to 3."""
        return (features(drafts) @ self._weight + self._bias).tolist() if drafts else []
