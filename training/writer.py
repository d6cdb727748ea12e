"""The writer's recipe: one adapter for roasts and poems, by cross-entropy on the corpus."""

import logging
import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor

from deadpan.inference import weightfile
from deadpan.inference.decoder import branch_layout
from deadpan.inference.originality import fingerprints
from deadpan.inference.prompts import Scene
from deadpan.inference.writer import Writer
from deadpan.training.examples import Example, is_held_out, load_rounds
from deadpan.training.lora import Adapters
from deadpan.training.recipe import Run

log = logging.getLogger(__name__)
RANK = 12
FIRST_ADAPTED_LAYER = 6  # No gradient has to reach the layers below, which saves an eighth of the time.
LEARNING_RATE = 7e-4
LATER_LEARNING_RATE = 4e-4
SCENES_PER_STEP = 3
WARM_UP_STEPS = 15
CHECKPOINT_STEPS = 25
UNSCORED = -100


@dataclass(frozen=True)
class Tree:
    """A scene's prompt followed by all of its examples, none of which sees another."""

    tokens: list[int]
    targets: Tensor
    prompt_length: int
    branch_lengths: list[int]

    @property
    def scored(self) -> int:
        return int((self.targets != UNSCORED).sum())


def build_tree(writer: Writer, scene: Scene, examples: Sequence[Example]) -> Tree:
    prompt = [writer.start, *writer.encode(scene.prompt())]
    tokens, targets, lengths = list(prompt), [UNSCORED] * len(prompt), []
    for example in examples:
        cue, continuation = writer.encode(example.cue), writer.encode(example.continuation)
        tokens += cue + continuation
        targets += [UNSCORED] * (len(cue) - 1) + continuation + [writer.end]
        lengths.append(len(cue) + len(continuation))
    return Tree(tokens, torch.tensor(targets), len(prompt), lengths)


def summed_loss(writer: Writer, tree: Tree) -> Tensor:
    _, positions, visible = branch_layout(tree.prompt_length, tree.branch_lengths)
    targets = tree.targets.to(writer.decoder.runtime.device)
    scored = targets != UNSCORED
    with torch.autocast("cpu", enabled=writer.decoder.runtime.has_cpu_bfloat16):
        states = writer.decoder(writer.decoder.embed(tree.tokens), positions, visible)[0]
        logits = writer.decoder.head(states[scored])
    return F.cross_entropy(logits.float(), targets[scored], reduction="sum")


def save_checkpoint(path: Path, step: int, adapters: Adapters, optimiser: torch.optim.Optimizer) -> None:
    tensors = {"steps_done": torch.tensor(step)}
    for name, parameter in adapters.parameters.items():
        tensors |= {name: parameter.data} | {
            f"{name}/{key}": value for key, value in optimiser.state[parameter].items()
        }
    weightfile.write_atomically(path, tensors)


def resume(path: Path, adapters: Adapters, optimiser: torch.optim.Optimizer) -> int:
    if not path.exists():
        return 0
    tensors = load_file(path, str(adapters.runtime.device))
    for name, parameter in adapters.parameters.items():
        parameter.data.copy_(tensors[name])
        optimiser.state[parameter] = {
            key: tensors[f"{name}/{key}"].clone() for key in ("step", "exp_avg", "exp_avg_sq")
        }
    return int(tensors["steps_done"])


def train_round(writer: Writer, adapters: Adapters, trees: list[Tree], peak_rate: float, checkpoint: Path) -> None:
    """One pass. New examples teach more than a second look at old ones, for the same time."""
    optimiser = torch.optim.AdamW(adapters.parameters.values(), betas=(0.9, 0.99), weight_decay=0.01, fused=True)
    batches = [trees[start : start + SCENES_PER_STEP] for start in range(0, len(trees), SCENES_PER_STEP)]
    for step in range(resume(checkpoint, adapters, optimiser), len(batches)):
        decay = (1 + math.cos(math.pi * step / len(batches))) / 2
        optimiser.param_groups[0]["lr"] = peak_rate * min((step + 1) / WARM_UP_STEPS, 1) * decay
        scored, total = sum(tree.scored for tree in batches[step]), 0.0
        for tree in batches[step]:
            loss = summed_loss(writer, tree) / scored
            loss.backward()
            total += loss.item()
        torch.nn.utils.clip_grad_norm_(adapters.parameters.values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        log.info("step %d of %d: loss %.3f", step + 1, len(batches), total)
        if (step + 1) % CHECKPOINT_STEPS == 0 or step + 1 == len(batches):
            save_checkpoint(checkpoint, step + 1, adapters, optimiser)


def train(run: Run) -> dict[str, float]:
    torch.manual_seed(0)
    adapters = Adapters(RANK, FIRST_ADAPTED_LAYER, run.runtime)
    writer = Writer(run.models.writer, run.runtime, adapters)
    rounds = load_rounds()
    scenes = [item for corpus in rounds for item in corpus.items()]
    held_out = [build_tree(writer, *item) for item in scenes if is_held_out(item[0])][: run.limit]

    figures: dict[str, float] = {}
    seen: list[list[int]] = []
    for number, corpus in enumerate(rounds, 1):
        trees = [build_tree(writer, *item) for item in corpus.items() if not is_held_out(item[0])][: run.limit]
        trees = random.Random(0).sample(trees, len(trees))
        seen += [tree.tokens for tree in trees]
        peak_rate = LEARNING_RATE if number == 1 else LATER_LEARNING_RATE
        train_round(writer, adapters, trees, peak_rate, run.scratch("writer", (run.models.writer, seen)))
        with torch.no_grad():
            loss = sum(float(summed_loss(writer, tree)) for tree in held_out) / sum(tree.scored for tree in held_out)
        figures[f"held-out loss after round {number}"] = loss

    known = {mark for _, examples in scenes for example in examples for mark in fingerprints(example.text)}
    tensors = adapters.export() | {"corpus": torch.tensor(sorted(known), dtype=torch.int32)}
    weightfile.save(run.output("writer"), tensors, run.models.writer)
    return figures | {"tokens": sum(map(len, seen))}
