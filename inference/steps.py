"""One token after another, for every sample of a batch of prompts. A sample's row is `prompt * count + index`."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from deadpan.inference.decoder import Decoder

Step = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]
"""From the rows still going and their latest tokens, to their next logits and their middle states."""


class PlainSteps:
    """Computes only the rows still going, which is what counts on a processor."""

    def __init__(self, decoder: Decoder) -> None:
        self.decoder = decoder

    def forget(self) -> None:
        """Nothing is kept between batches."""

    def begin(self, prompts: Sequence[Tensor], count: int, max_tokens: int) -> tuple[Tensor, Step]:
        """Return each prompt's first logits, and the step."""
        positions = torch.tensor([len(prompt) for prompt in prompts], device=self.decoder.runtime.device)
        # A token's owner is its row, or the bitwise complement of its prompt's index.
        owners = ~torch.repeat_interleave(positions)
        cache = self.decoder.new_cache(len(owners) + len(prompts) * count * max_tokens)
        places = torch.cat([torch.arange(len(prompt)) for prompt in prompts])
        read, _ = self.decoder(torch.cat(list(prompts)), places, (owners[:, None] == owners).tril(), cache)
        logits = self.decoder.head(read[positions.cumsum(0) - 1])

        def step(rows: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
            nonlocal owners
            owners = torch.cat([owners, rows])
            visible = (rows[:, None] == owners) | (~(rows // count)[:, None] == owners)
            states, middles = self.decoder(self.decoder.embed(tokens), positions[rows // count], visible, cache)
            positions.add_(1)
            return self.decoder.head(states), middles

        return logits, step
