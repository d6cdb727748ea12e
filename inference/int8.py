"""Linear layers in 8-bit integers, on oneDNN's x86 kernels.

Transformers carry a few huge activations, which would use up the whole 8-bit range. Rotating the inputs and the
weights by the same orthogonal matrix spreads those over their neighbours and leaves the product unchanged.
"""

import functools
import math
import platform

import torch
from torch import Tensor, nn

ROTATION_BLOCK = 64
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


@functools.cache
def _hadamard(size: int) -> Tensor:
    with torch.inference_mode(False):
        matrix = torch.ones(1, 1)
        while len(matrix) < size:
            matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
        return matrix / math.sqrt(size)


def _rotate_and_scale(rows: Tensor, limit: int) -> tuple[Tensor, Tensor]:
    """Return the rotated rows, each scaled to fill [-limit, limit], and the factors that undo the scaling."""
    block = math.gcd(rows.shape[1], ROTATION_BLOCK)
    # oneDNN, because torch's default matrix product runs at half speed on AMD processors.
    blocks = rows.float().reshape(-1, block)
    rotated = torch.ops.mkldnn._linear_pointwise(blocks, _hadamard(block), None, "none", [], "").view(rows.shape)
    scales = rotated.abs().amax(1, keepdim=True).clamp_(min=1e-20).div_(limit)
    return rotated.div_(scales), scales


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
            rows, scales = _rotate_and_scale(changed(weight.detach(), change, part), limit)
            quantised[part], self.scales[part] = rows.round_(), scales[:, 0]
        self.packed = torch.ops.onednn.qlinear_prepack(quantised, None)
        self.zero_points = torch.zeros(len(weight), dtype=torch.long)
        self.offset = None if bias is None else bias.detach().float().clone()

    def forward(self, inputs: Tensor) -> Tensor:
        rows, scales = _rotate_and_scale(inputs.reshape(-1, inputs.shape[-1]), 127)
        # The cast truncates, so the half rounds. It is vectorised only by way of int16.
        quantised = rows.add_(ZERO_POINT + 0.5).to(torch.int16).to(torch.uint8)
        outputs: Tensor = torch.ops.onednn.qlinear_pointwise(
            quantised, 1.0, ZERO_POINT, self.packed, self.scales, self.zero_points, None, 1.0, 0, torch.float32,
            "none", [], "",
        )  # fmt: skip
        outputs.mul_(scales)
        if self.offset is not None:
            outputs.add_(self.offset)
        return outputs.view(*inputs.shape[:-1], -1).to(inputs.dtype)
