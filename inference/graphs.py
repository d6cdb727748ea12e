"""Prefill and decoding in fixed shapes, so that each can be replayed as a CUDA graph."""

import functools
import importlib.util
import math
import shutil
from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from deadpan.inference.decoder import HALVES, Decoder, Halves
from deadpan.inference.recording import record
from deadpan.inference.steps import Step

PROMPT_BUCKET = 64
FUSED_ATTENTION_HEADS = 128  # With fewer heads in all, a fused attention kernel leaves most of the GPU idle.


@dataclass(frozen=True)
class Shape:
    prompts: int
    prompt_length: int
    count: int
    max_tokens: int

    @property
    def columns(self) -> int:
        return self.prompt_length + 16 * math.ceil(self.count * self.max_tokens / 16)  # Kernels want aligned rows.


@functools.cache
def fastest_halves(device: torch.device) -> Halves:
    """Compiling fuses a block's small kernels, where Triton and the C compiler that it needs are installed."""
    if device.type != "cuda" or not (importlib.util.find_spec("triton") and shutil.which("gcc")):
        return HALVES
    if torch.cuda.get_device_capability(device) < (8, 0):  # Older than Triton supports.
        return HALVES
    return torch.compile(HALVES[0], dynamic=True), torch.compile(HALVES[1], dynamic=True)


class Grid:
    """Each prompt has its own columns of keys: the prompt's, and then `count` for each step."""

    def __init__(self, decoder: Decoder, shape: Shape, store: Tensor) -> None:
        self.decoder, self.shape, self.store = decoder, shape, store
        self.prompts = store.new_zeros(shape.prompts, shape.prompt_length, decoder.config.hidden_size)
        self.tokens = store.new_zeros(shape.prompts * shape.count, dtype=torch.long)
        self.lengths, self.step = self.tokens.new_ones(shape.prompts), self.tokens.new_zeros(())
        self.prefill, self.advance = record(self._prefill, store.device), record(self._advance, store.device)

    def _prefill(self) -> None:
        rows, slots = (torch.arange(size, device=self.store.device) for size in self.prompts.shape[:2])
        positions, visible = slots.repeat(len(rows)), (slots[:, None] >= slots).expand(len(rows), -1, -1)
        states, _ = self._run(self.prompts.flatten(0, 1), positions, slots, visible)
        self.first_logits = self.decoder.head(states[rows * len(slots) + self.lengths - 1])
        self.step.zero_()

    def _advance(self) -> None:
        shape = self.shape
        samples, columns = (torch.arange(size, device=self.store.device) for size in (shape.count, shape.columns))
        slots, past = shape.prompt_length + self.step * shape.count + samples, columns - shape.prompt_length
        own = (past >= 0) & (past % shape.count == samples[:, None]) & (columns <= slots[:, None])
        positions = (self.lengths + self.step)[:, None].expand(-1, shape.count).flatten()
        visible = own | (columns < self.lengths[:, None, None])
        states, self.middles = self._run(self.decoder.embed(self.tokens), positions, slots, visible)
        self.logits = self.decoder.head(states)
        self.step += 1

    def _run(self, hidden: Tensor, positions: Tensor, slots: Tensor, visible: Tensor) -> tuple[Tensor, Tensor]:
        """`visible` is [prompt, new token, column]. Heads that share their keys are laid out as further queries."""
        decoder, (prompts, new, columns) = self.decoder, visible.shape
        mask = decoder.runtime.place(torch.where(visible, 0.0, -torch.inf)).repeat(1, decoder.heads_per_key, 1)[:, None]
        key_heads = decoder.config.num_key_value_heads
        flat_mask = mask.expand(-1, key_heads, -1, -1).flatten(0, 1)

        def by_head(tensor: Tensor) -> Tensor:
            return tensor.unflatten(0, (prompts, new)).transpose(1, 2)

        def attend(layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
            keys = self.store[layer, 0].index_copy_(2, slots, by_head(keys))[:, :, :columns]
            values = self.store[layer, 1].index_copy_(2, slots, by_head(values))[:, :, :columns]
            folded = by_head(queries).reshape(prompts, key_heads, mask.shape[2], -1)
            if prompts * key_heads >= FUSED_ATTENTION_HEADS:
                attended = F.scaled_dot_product_attention(folded, keys, values, mask)
            else:
                scale = folded.shape[-1] ** -0.5
                scores = torch.baddbmm(flat_mask, folded.flatten(0, 1), keys.flatten(0, 1).mT, alpha=scale)
                attended = scores.softmax(-1) @ values.flatten(0, 1)
            return attended.reshape(prompts, queries.shape[1], new, -1).transpose(1, 2).reshape(len(queries), -1)

        return decoder.run(hidden, positions, attend, fastest_halves(self.store.device))


class GraphSteps:
    def __init__(self, decoder: Decoder) -> None:
        self.decoder = decoder
        self.forget()

    def forget(self) -> None:
        self._grids: dict[Shape, Grid] = {}
        # Only one grid runs at a time, so all keep their keys and values in the same memory.
        self._memory = self.decoder.runtime.place(torch.zeros(0))

    def _grid(self, shape: Shape) -> Grid:
        config = self.decoder.config
        size = (len(self.decoder.blocks), 2, shape.prompts, config.num_key_value_heads, shape.columns, config.head_dim)
        if math.prod(size) > len(self._memory):
            self.forget()
            self._memory = self._memory.new_zeros(math.prod(size))
        if shape not in self._grids:
            self._grids[shape] = Grid(self.decoder, shape, self._memory[: math.prod(size)].view(size))
        return self._grids[shape]

    def begin(self, prompts: Sequence[Tensor], count: int, max_tokens: int) -> tuple[Tensor, Step]:
        longest = PROMPT_BUCKET * math.ceil(max(map(len, prompts)) / PROMPT_BUCKET)
        grid = self._grid(Shape(1 << (len(prompts) - 1).bit_length(), longest, count, max_tokens))
        grid.lengths[: len(prompts)] = torch.tensor([len(prompt) for prompt in prompts])
        for place, prompt in zip(grid.prompts, prompts, strict=False):
            place[: len(prompt)] = prompt
        grid.prefill()

        def step(rows: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
            grid.tokens[rows] = tokens
            grid.advance()
            return grid.logits[rows], grid.middles[rows]

        return grid.first_logits[: len(prompts)], step
