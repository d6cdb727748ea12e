"""Folds low-rank adapters into a backbone's layers as they load, so that serving them costs nothing."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from torch import Tensor, nn

from deadpan.inference.runtime import Runtime


class LinearFactory(Protocol):
    def __call__(self, name: str, weight: Tensor, bias: Tensor | None = None) -> nn.Module: ...


@dataclass(frozen=True)
class Merging:
    adapter: Mapping[str, Tensor]
    runtime: Runtime

    def __call__(self, name: str, weight: Tensor, bias: Tensor | None = None) -> nn.Module:
        adapter = self.adapter
        change = (adapter[f"{name}.up"], adapter[f"{name}.down"]) if f"{name}.up" in adapter else None
        return self.runtime.linear(weight, bias, change)
