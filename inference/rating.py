"""What kind of picture an embedding shows, by its likeness to groups of phrases embedded in advance."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from torch import Tensor

from deadpan.inference import weightfile

SHARPNESS = 100.0


@dataclass(frozen=True)
class Rater:
    phrases: Tensor
    kinds: list[str]

    @classmethod
    def load(cls, path: Path, backbone: str) -> Self:
        tensors, notes = weightfile.load(path, backbone)
        return cls(tensors["phrases"], notes["kinds"])

    def rate(self, embedding: Tensor) -> dict[str, float]:
        """Each kind's share of the belief. The shares sum to one."""
        shares = dict.fromkeys(self.kinds, 0.0)
        for kind, share in zip(self.kinds, (SHARPNESS * self.phrases @ embedding).softmax(0).tolist(), strict=True):
            shares[kind] += share
        return shares
