"""Trained weights on disk: safetensors, with large matrices in int8 and a JSON note naming their backbone."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save as serialise
from torch import Tensor

from deadpan.inference.types import SetupError

SCALE_SUFFIX = ".row_scales"
SMALLEST_QUANTISED = 4096


def save(path: Path, tensors: Mapping[str, Tensor], backbone: str, **notes: Any) -> None:
    stored = {}
    for name, tensor in tensors.items():
        tensor = tensor.detach().cpu().contiguous()
        if tensor.dim() == 2 and len(tensor) > 1 and tensor.numel() >= SMALLEST_QUANTISED:
            scales = tensor.abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
            stored[name + SCALE_SUFFIX] = scales
            tensor = (tensor / scales).round().to(torch.int8)
        stored[name] = tensor
    write_atomically(path, stored, {"notes": json.dumps({"backbone": backbone, **notes})})


def write_atomically(path: Path, tensors: dict[str, Tensor], metadata: dict[str, str] | None = None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}.partial")  # Training may run in several processes.
    partial.write_bytes(serialise(tensors, metadata))
    partial.replace(path)


def load(path: Path, backbone: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    with safe_open(path, "pt") as file:
        notes = json.loads(file.metadata()["notes"])
        stored = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    # Only the last part is compared, so that a local copy in a folder of the same name counts.
    if Path(notes["backbone"]).name != Path(backbone).name:
        raise SetupError(
            f"{path.name} was trained for {notes['backbone']}, not {backbone}. "
            "Rebuild it with deadpan-train, and set models.weights to the output folder."
        )
    return {
        name: tensor * stored[name + SCALE_SUFFIX] if name + SCALE_SUFFIX in stored else tensor
        for name, tensor in stored.items()
        if not name.endswith(SCALE_SUFFIX)
    }, notes
