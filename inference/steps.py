"""One token after another, for every sample of a batch of prompts. A sample's row is `prompt * count + index`."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from deadpan.inference.attention import Cache
from deadpan.inference.decoder import Decoder

Step = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]
"""From the rows still going and their latest tokens, to their next logits and their middle states."""


def prefill(decoder: Decoder, prompts: Sequence[Tensor], spare: int) -> tuple[Tensor, Cache, Tensor, Tensor]:
    """Return each prompt's first logits, the cache, and each cached token's prompt and position."""
    lengths = torch.tensor([len(prompt) for prompt in prompts])
    sources = torch.arange(len(prompts)).repeat_interleave(lengths).to(decoder.runtime.device)
    positions = torch.cat([torch.arange(len(prompt)) for prompt in prompts]).to(decoder.runtime.device)
    cache = decoder.new_cache(len(sources) + spare)
    states = decoder(torch.cat(list(prompts)), positions, (sources[:, None] == sources).tril(), cache)[0]
    return decoder.head(states[lengths.cumsum(0) - 1]), cache, sources, positions


class PlainSteps:
    """Computes only the rows still going, which is what counts on a processor."""

    def __init__(self, decoder: Decoder) -> None:
        self.decoder = decoder

    def forget(self) -> None:
        """Nothing is kept between batches."""

    def begin(self, prompts: Sequence[Tensor], count: int, max_tokens: int) -> tuple[Tensor, Step]:
        """Return each prompt's first logits, and the step."""
        logits, cache, sources, _ = prefill(self.decoder, prompts, len(prompts) * count * max_tokens)
        positions = sources.bincount()
        # A token's owner is its row, or the bitwise complement of its prompt's index.
        owners = ~sources

        def step(rows: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
            nonlocal owners
            owners = torch.cat([owners, rows])
            visible = (rows[:, None] == owners) | (~(rows // count)[:, None] == owners)
            states, middles = self.decoder(self.decoder.embed(tokens), positions[rows // count], visible, cache)
            positions.add_(1)
            return self.decoder.head(states), middles

        return logits, step
