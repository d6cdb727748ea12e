"""One token after another, for every sample of a batch of prompts. A sample's row is `prompt * count + index`."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from deadpan.inference.attention import Cache
from deadpan.inference.decoder import Decoder

HEADROOM = 64
MOSTLY_NEEDED = 0.7
Step = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]
"""From the rows still going and their latest tokens, to their next logits and their middle states."""


def prefill(decoder: Decoder, prompts: Sequence[Tensor], cache: Cache) -> tuple[Tensor, Tensor, Tensor]:
    """Return each prompt's first logits, and each cached token's prompt and position."""
    lengths = torch.tensor([len(prompt) for prompt in prompts])
    sources = torch.arange(len(prompts)).repeat_interleave(lengths).to(decoder.runtime.device)
    positions = torch.cat([torch.arange(len(prompt)) for prompt in prompts]).to(decoder.runtime.device)
    states = decoder(torch.cat(list(prompts)), positions, (sources[:, None] == sources).tril(), cache)[0]
    return decoder.head(states[lengths.cumsum(0) - 1]), sources, positions


class PlainSteps:
    """Computes only the rows still going, and those that agree so far once, which is what counts on a processor."""

    def __init__(self, decoder: Decoder) -> None:
        self.decoder = decoder
        self.forget()

    def forget(self) -> None:
        """The cache's memory is otherwise used again, as fresh pages cost a tenth of a request."""
        self._cache = self.decoder.new_cache(0)

    def begin(self, prompts: Sequence[Tensor], count: int, max_tokens: int) -> tuple[Tensor, Step]:
        """Return each prompt's first logits, and the step."""
        if (needed := sum(len(prompt) + count * max_tokens for prompt in prompts)) > self._cache.shape[3]:
            self._cache = self.decoder.new_cache(needed + HEADROOM)
        logits, sources, _ = prefill(self.decoder, prompts, cache := self._cache)
        # For each row: a number that it shares with the rows that have said the same so far, and the tokens it sees.
        paths = torch.arange(len(prompts), device=sources.device).repeat_interleave(count)
        positions, views = sources.bincount()[paths], paths[:, None] == sources

        def step(rows: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
            nonlocal views
            # Attention pays for every cached token, even those of rows that have ended.
            if (seen := views[rows].any(0)).sum() < MOSTLY_NEEDED * len(seen):
                views = views[:, seen]
                for layer in cache:
                    layer[:, :, : views.shape[1]] = layer.index_select(2, seen.nonzero()[:, 0])
            distinct, paths[rows] = (paths[rows] * len(self.decoder.embeddings) + tokens).unique(return_inverse=True)
            own = paths[:, None] == torch.arange(len(distinct), device=rows.device)
            views, firsts = torch.cat([views, own], 1), own[rows].int().argmax(0)
            hidden, leaders = self.decoder.embed(tokens[firsts]), rows[firsts]
            states, middles = self.decoder(hidden, positions[leaders], views[leaders], cache)
            positions.add_(1)
            return self.decoder.head(states)[paths[rows]], middles[paths[rows]]

        return logits, step
