"""The decode step as a CUDA graph. On a GPU, launching a step's kernels one by one takes longer than running them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from deadpan.inference.decoder import Decoder
from deadpan.inference.steps import Step, prefill

PROMPT_BUCKET = 128


@dataclass(frozen=True)
class Shape:
    prompts: int
    prompt_length: int
    count: int
    max_tokens: int

    @property
    def columns(self) -> int:
        return self.prompt_length + 8 * math.ceil(self.count * self.max_tokens / 8)  # Kernels want aligned rows.


def record(work: Callable[[], None], device: torch.device) -> Callable[[], None]:
    """Off CUDA there is nothing to record, and the same fixed-shape work runs as it is."""
    if device.type != "cuda":
        return work
    with torch.cuda.device(device):
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            work()  # Libraries allocate their workspaces on first use, which a recording cannot hold.
            graph.capture_begin()
            try:
                work()
            finally:
                graph.capture_end()
        torch.cuda.current_stream().wait_stream(stream)
    return graph.replay


class Grid:
    """A step of fixed shape. Each prompt has its own columns of keys: the prompt's, then `count` for each step."""

    def __init__(self, decoder: Decoder, shape: Shape, store: Tensor) -> None:
        self.decoder, self.shape, self.store = decoder, shape, store
        self.tokens = store.new_zeros(shape.prompts * shape.count, dtype=torch.long)
        self.lengths, self.step = self.tokens.new_ones(shape.prompts), self.tokens.new_zeros(())
        self.advance = record(self._advance, store.device)

    def _advance(self) -> None:
        shape, decoder = self.shape, self.decoder
        samples, columns = (torch.arange(n, device=self.store.device) for n in (shape.count, shape.columns))
        slots, past = shape.prompt_length + self.step * shape.count + samples, columns - shape.prompt_length
        own = (past >= 0) & (past % shape.count == samples[:, None]) & (columns <= slots[:, None])
        visible = own | (columns < self.lengths[:, None, None])
        mask = decoder.runtime.place(torch.where(visible, 0.0, -torch.inf))
        mask = mask[:, None].repeat(1, decoder.config.num_key_value_heads, decoder.heads_per_key, 1).flatten(0, 1)

        def by_head(tensor: Tensor) -> Tensor:
            return torch.unflatten(tensor, 0, (shape.prompts, shape.count)).transpose(1, 2)

        def attend(layer: int, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
            all_keys = self.store[layer, 0].index_copy_(2, slots, by_head(keys)).flatten(0, 1)
            all_values = self.store[layer, 1].index_copy_(2, slots, by_head(values)).flatten(0, 1)
            folded = by_head(queries).reshape(*mask.shape[:2], -1)
            # So few queries leave most of the GPU idle in a fused attention kernel.
            weights = torch.baddbmm(mask, folded, all_keys.mT, alpha=folded.shape[-1] ** -0.5).softmax(-1)
            attended = (weights @ all_values).view(shape.prompts, queries.shape[1], shape.count, -1)
            return attended.transpose(1, 2).reshape(len(queries), -1)

        positions = (self.lengths + self.step)[:, None].expand(-1, shape.count).flatten()
        states, self.middles = decoder.run(decoder.embed(self.tokens), positions, attend)
        self.logits = decoder.head(states)
        self.step += 1


class GraphSteps:
    takes_guesses = False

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
        cache = self.decoder.new_cache(sum(map(len, prompts)))
        logits, sources, positions = prefill(self.decoder, prompts, cache)
        grid.store.transpose(3, 4)[:, :, sources, positions] = cache.transpose(2, 3)
        grid.lengths[: len(prompts)] = torch.tensor([len(prompt) for prompt in prompts])
        grid.lengths[len(prompts) :] = 1
        grid.step.zero_()

        def step(rows: Tensor, _places: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
            grid.tokens[rows] = tokens
            grid.advance()
            return grid.logits[rows], grid.middles[rows]

        return logits, step
