"""Linear layers in 8-bit integers, on oneDNN's x86 kernels."""

import platform

import torch
from torch import Tensor, nn

from deadpan.inference.rounding import to_bytes

SLICE = 256
ZERO_POINT = 128  # Unsigned activations: oneDNN falls back to a very slow reference kernel for signed ones.

Change = tuple[Tensor, Tensor]
"""A low-rank adapter's [rank, output] and [rank, input] factors."""


def changed(weight: Tensor, change: Change | None, rows: slice = slice(None)) -> Tensor:
    if change is None:
        return weight[rows]
    up, down = (factor.to(weight.device) for factor in change)
    return weight[rows].float().addmm(up[:, rows].T, down)


def available() -> bool:
    return platform.machine().lower() in {"x86_64", "amd64"} and bool(torch.backends.mkldnn.is_available())


def safe_weight_limit() -> int:
    """Without VNNI, pairs of products are summed in 16 bits, which only 7-bit weights cannot overflow."""
    features = torch.cpu.get_capabilities()
    return 127 if features.get("avx512_vnni") or features.get("avx_vnni") else 63


def _round(rows: Tensor, limit: int, zero: int) -> tuple[Tensor, Tensor]:
    rounded, scales = to_bytes(rows.float().contiguous().numpy(force=True), limit, zero)
    return torch.from_numpy(rounded), torch.from_numpy(scales)


class Int8Linear(nn.Module):
    def __init__(
        self, weight: Tensor, bias: Tensor | None = None, change: Change | None = None, weight_limit: int | None = None
    ) -> None:
        super().__init__()
        limit = weight_limit or safe_weight_limit()
        quantised = torch.empty(weight.shape, dtype=torch.int8)
        self.scales = torch.empty(len(weight))
        # Slices that fit the processor's cache make loading several times faster.
        for start in range(0, len(weight), SLICE):
            part = slice(start, start + SLICE)
            rows, scales = _round(changed(weight.detach(), change, part), limit, 0)
            quantised[part], self.scales[part] = rows.view(torch.int8), scales[:, 0]
        self.packed = torch.ops.onednn.qlinear_prepack(quantised, None)
        self.zero_points = torch.zeros(len(weight), dtype=torch.long)
        self.offset = None if bias is None else bias.detach().float().clone()

    def forward(self, inputs: Tensor) -> Tensor:
        quantised, scales = _round(inputs.reshape(-1, inputs.shape[-1]), 127, ZERO_POINT)
        outputs: Tensor = torch.ops.onednn.qlinear_pointwise(
            quantised, 1.0, ZERO_POINT, self.packed, self.scales, self.zero_points, None, 1.0, 0, torch.float32,
            "none", [], "",
        )  # fmt: skip
        if self.offset is None:
            outputs.mul_(scales)
        else:
            torch.addcmul(self.offset, outputs, scales, out=outputs)
        return outputs.view(*inputs.shape[:-1], -1).to(inputs.dtype)
