"""Low-rank adapters on a served backbone's frozen layers."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from deadpan.inference.runtime import Runtime

SCALE = 2.0


class _ThroughFrozen(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, layer: nn.Module, transposed: nn.Module) -> Any:
        context.transposed = transposed
        return layer(inputs)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        return context.transposed(gradient), None, None


class FrozenLinear(nn.Module):
    """An int8 layer has no gradient of its own, so a second one holding the transpose carries it back."""

    def __init__(self, weight: Tensor, runtime: Runtime, bias: Tensor | None = None) -> None:
        super().__init__()
        self.layer = runtime.linear(weight, bias)
        self.transposed = runtime.linear(weight.T.contiguous()) if runtime.quantised else None

    def forward(self, inputs: Tensor) -> Any:
        if self.transposed is None:
            return self.layer(inputs)
        return _ThroughFrozen.apply(inputs, self.layer, self.transposed)  # type: ignore[no-untyped-call]


class LoraLinear(nn.Module):
    def __init__(self, weight: Tensor, rank: int, runtime: Runtime, bias: Tensor | None = None) -> None:
        super().__init__()
        outputs, inputs = weight.shape
        self.frozen = FrozenLinear(weight, runtime, bias)
        self.down = nn.Parameter((torch.randn(rank, inputs) / math.sqrt(3 * inputs)).to(runtime.device))
        self.up = nn.Parameter(torch.zeros(rank, outputs, device=runtime.device))

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2)
        outputs: Tensor = self.frozen(rows)
        outputs = outputs.addmm(rows @ self.down.T.to(rows.dtype), self.up.to(rows.dtype), alpha=SCALE)
        return outputs.view(*inputs.shape[:-1], -1)


class Adapters:
    """Builds a backbone's layers, and keeps hold of the trainable ones."""

    def __init__(self, rank: int, first_layer: int, runtime: Runtime) -> None:
        self.rank, self.first_layer, self.runtime = rank, first_layer, runtime
        self.head_dtype = torch.bfloat16 if runtime.has_cpu_bfloat16 else runtime.dtype
        self.parameters: dict[str, nn.Parameter] = {}

    def __call__(self, name: str, weight: Tensor, bias: Tensor | None = None) -> nn.Module:
        if name == "head":
            # In int8, the small gradients of unlikely tokens would round to zero, and junk words would creep up.
            return replace(self.runtime, quantised=False, dtype=self.head_dtype).linear(weight)
        if int(name.partition(".")[0]) < self.first_layer:
            return self.runtime.linear(weight, bias)
        layer = LoraLinear(weight, self.rank, self.runtime, bias)
        self.parameters |= {f"{name}.down": layer.down, f"{name}.up": layer.up}
        return layer

    def export(self) -> dict[str, Tensor]:
        """In the form that `Merging` takes."""
        return {name: value * (SCALE if name.endswith(".up") else 1) for name, value in self.parameters.items()}

    def restore(self, exported: Mapping[str, Tensor]) -> None:
        for name, parameter in self.parameters.items():
            parameter.data.copy_(exported[name] / (SCALE if name.endswith(".up") else 1))
