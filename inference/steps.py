"""One token after another, for every sample of a batch of prompts. A sample's row is `prompt * count + index`."""

import itertools
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from deadpan.inference.attention import Cache
from deadpan.inference.decoder import Decoder

HEADROOM = 64
MOSTLY_NEEDED = 0.7
Step = Callable[[Tensor, Tensor, Tensor], tuple[Tensor, Tensor]]
"""From the rows still going, places in them and the tokens there, to the next logits and the middle states."""


def prefill(decoder: Decoder, prompts: Sequence[Tensor], cache: Cache) -> tuple[Tensor, Tensor, Tensor]:
    """Return each prompt's first logits, and each cached token's prompt and position."""
    lengths = torch.tensor([len(prompt) for prompt in prompts])
    sources = torch.arange(len(prompts)).repeat_interleave(lengths).to(decoder.runtime.device)
    positions = torch.cat([torch.arange(len(prompt)) for prompt in prompts]).to(decoder.runtime.device)
    states = decoder(torch.cat(list(prompts)), positions, (sources[:, None] == sources).tril(), cache)[0]
    return decoder.head(states[lengths.cumsum(0) - 1]), sources, positions


class PlainSteps:
    """Computes only the rows still going, and those that agree so far once, which is what counts on a processor."""

    takes_guesses = True
    """A row may have several places in one step, in order, and a later step may fill the last of them differently."""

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
        logits, sources, _ = prefill(self.decoder, prompts, self._cache)
        # Each token that is computed gets a serial number. A row's path is those of the tokens it sees.
        paths = [(sources == index).nonzero()[:, 0].tolist() for index in range(len(prompts)) for _ in range(count)]
        self._cached, serials = torch.arange(len(sources)), itertools.count(len(sources))

        def step(rows: Tensor, places: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
            distinct: dict[tuple[int, int], int] = {}
            views: list[list[int]] = []
            order = []
            for row, place, token in zip(rows.tolist(), places.tolist(), tokens.tolist(), strict=True):
                before = paths[row][: len(prompts[row // count]) + place]
                order.append(index := distinct.setdefault((before[-1], token), len(views)))
                if index == len(views):
                    views.append([*before, next(serials)])
                paths[row] = views[index]
            hidden = self.decoder.embed([token for _, token in distinct])
            positions = torch.tensor([len(view) - 1 for view in views])
            states, middles = self.decoder(hidden, positions, self._make_room(views), self._cache)
            return self.decoder.head(states)[order], middles[order]

        return logits, step

    def _make_room(self, views: list[list[int]]) -> Tensor:
        """Return which tokens each view sees. Attention pays even for those that none sees, so they are cleared out."""
        serials = torch.cat([self._cached, torch.tensor([view[-1] for view in views])])
        visible = torch.zeros(len(views), views[-1][-1] + 1, dtype=torch.bool)
        for own, view in zip(visible, views, strict=True):
            own[view] = True
        needed = visible.any(0)[serials]
        if needed.sum() < MOSTLY_NEEDED * len(serials) or len(serials) > self._cache.shape[3]:
            kept = needed[: len(self._cached)].nonzero()[:, 0].to(self._cache.device)
            for layer in self._cache:
                layer[:, :, : len(kept)] = layer.index_select(2, kept)
            serials = serials[needed]
        self._cached = serials
        return visible[:, serials]
