"""The optimisation loop, which resumes from its checkpoint."""

import logging
import math
import random
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import torch
from accelerate import PartialState
from accelerate.utils import broadcast, reduce
from safetensors.torch import load_file
from torch import Tensor, nn

from deadpan.inference.weightfile import write_atomically

log = logging.getLogger(__name__)
Item = TypeVar("Item")
WARM_UP_STEPS = 15
CHECKPOINTS = 12


def batched(items: Sequence[Item], size: int, passes: int = 1) -> list[list[Item]]:
    shuffler = random.Random(0)
    shuffled = [item for _ in range(passes) for item in shuffler.sample(items, len(items))]
    return [shuffled[start : start + size] for start in range(0, len(shuffled), size)]


def trainable(model: nn.Module) -> dict[str, nn.Parameter]:
    return {name: parameter for name, parameter in model.named_parameters() if parameter.requires_grad}


def save_checkpoint(
    path: Path, step: int, parameters: Mapping[str, nn.Parameter], optimiser: torch.optim.Optimizer
) -> None:
    tensors = {"steps_done": torch.tensor(step)}
    for name, parameter in parameters.items():
        state = optimiser.state[parameter]
        tensors |= {name: parameter.data} | {f"{name}/{key}": value for key, value in state.items()}
    write_atomically(path, tensors)


def resume(path: Path, parameters: Mapping[str, nn.Parameter], optimiser: torch.optim.Optimizer) -> int:
    if not path.exists():
        return 0
    tensors = load_file(path)
    for name, parameter in parameters.items():
        parameter.data.copy_(tensors[name])
        keys = [key for key in ("step", "exp_avg", "exp_avg_sq") if f"{name}/{key}" in tensors]
        optimiser.state[parameter] = {key: tensors[f"{name}/{key}"].to(parameter.device, copy=True) for key in keys}
    return int(tensors["steps_done"])


def _share_gradients(parameters: Collection[nn.Parameter]) -> None:
    """By hand, as the layers that learn are not one module that a wrapper could watch."""
    own = [torch.zeros_like(one) if one.grad is None else one.grad for one in parameters]
    shared = reduce(torch.cat([gradient.flatten() for gradient in own]), "mean")
    for parameter, gradient in zip(parameters, shared.split([one.numel() for one in own]), strict=True):
        parameter.grad = gradient.view_as(parameter)


def optimise(
    parameters: Mapping[str, nn.Parameter],
    batches: Sequence[Item],
    loss_of: Callable[[Item], Tensor],
    peak_rate: float,
    checkpoint: Path,
    checkpoints: int = CHECKPOINTS,
) -> None:
    """One step for each batch. If the checkpoint is of a finished run, this only loads it.

    Under `accelerate launch`, each process takes a batch of its own in every step.
    """
    team = PartialState()
    steps = math.ceil(len(batches) / team.num_processes)
    broadcast([parameter.data for parameter in parameters.values()])
    optimiser = torch.optim.AdamW(parameters.values(), betas=(0.9, 0.99), weight_decay=0.01, fused=True)
    losses = []
    for step in range(resume(checkpoint, parameters, optimiser), steps):
        decay = (1 + math.cos(math.pi * step / steps)) / 2
        optimiser.param_groups[0]["lr"] = peak_rate * min((step + 1) / WARM_UP_STEPS, 1) * decay
        loss = loss_of(batches[(step * team.num_processes + team.process_index) % len(batches)])
        loss.backward()
        if team.num_processes > 1:
            _share_gradients(parameters.values())
        torch.nn.utils.clip_grad_norm_(parameters.values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        if team.is_main_process and ((step + 1) % math.ceil(steps / checkpoints) == 0 or step + 1 == steps):
            log.info("step %d of %d: loss %.3f", step + 1, steps, sum(losses) / len(losses))
            losses.clear()
            save_checkpoint(checkpoint, step + 1, parameters, optimiser)
