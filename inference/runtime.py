"""Where the models run, and in which number format."""

from dataclasses import dataclass
from typing import Self, TypeVar

import torch
from torch import Tensor, nn

from deadpan.inference import int8
from deadpan.inference.types import SetupError

Model = TypeVar("Model", bound=nn.Module)


@dataclass(frozen=True)
class Runtime:
    device: torch.device
    dtype: torch.dtype
    quantised: bool

    @classmethod
    def choose(cls, device: str = "auto", quantise: bool = True) -> Self:
        present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
        if device == "auto":
            device = next(name for name, found in present.items() if found)
        chosen = torch.device(device)
        if not present[chosen.type]:
            raise SetupError(f'models.device is "{device}", but torch {torch.__version__} finds no such device.')
        if chosen.type == "cpu":
            return cls(chosen, torch.float32, quantise and int8.available())
        has_bfloat16 = chosen.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        return cls(chosen, torch.bfloat16 if has_bfloat16 else torch.float16, quantised=False)

    @property
    def has_cpu_bfloat16(self) -> bool:
        """Whether precision is already being traded for speed on a processor that multiplies bfloat16 natively."""
        return self.quantised and bool(torch.cpu.get_capabilities().get("avx512_bf16"))

    def in_cpu_bfloat16(self) -> torch.autocast:
        return torch.autocast("cpu", enabled=self.has_cpu_bfloat16)

    def place(self, tensor: Tensor) -> Tensor:
        return tensor.to(self.device, self.dtype)

    def linear(self, weight: Tensor, bias: Tensor | None = None, change: int8.Change | None = None) -> nn.Module:
        if self.quantised:
            return int8.Int8Linear(weight, bias, change)
        weight = int8.changed(weight.to(self.device), change)
        layer = nn.Linear(weight.shape[1], weight.shape[0], bias=bias is not None, device="meta")
        layer.weight = nn.Parameter(self.place(weight), requires_grad=False)
        if bias is not None:
            layer.bias = nn.Parameter(self.place(bias), requires_grad=False)
        return layer

    def adopt(self, model: Model, blocks: nn.Module) -> Model:
        """Freeze a transformers model for this runtime, replacing the linear layers inside its `blocks`."""
        for parent in list(blocks.modules()):
            for name, child in parent.named_children():
                if isinstance(child, nn.Linear):
                    setattr(parent, name, self.linear(child.weight, child.bias))
        return model.to(self.device, self.dtype).eval().requires_grad_(False)
