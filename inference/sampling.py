"""Draws several continuations from one prefill. A finished one costs nothing further."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from deadpan.inference.decoder import Decoder


@dataclass
class Sample:
    tokens: list[int] = field(default_factory=list)
    states: list[Tensor] = field(default_factory=list)
    """The decoder's middle state at each token, for the judge."""
    surprisals: list[float] = field(default_factory=list)
    """How unexpected the decoder found each token, before any steering."""
    finished: bool = False


@dataclass(frozen=True)
class Sampling:
    count: int
    max_tokens: int
    temperature: float = 0.0
    min_p: float = 0.0
    stragglers: float = 0.0
    """The share of samples not worth waiting for: a step costs nearly as much for the last few as for all."""


def choose_tokens(logits: Tensor, sampling: Sampling, generator: torch.Generator) -> Tensor:
    if sampling.temperature == 0:
        return logits.argmax(-1).cpu()
    best, tokens = logits.topk(min(64, logits.shape[-1]))
    odds = ((best - best[:, :1]).float().cpu() / sampling.temperature).exp()
    odds[odds < sampling.min_p] = 0
    return tokens.cpu().gather(1, torch.multinomial(odds, 1, generator=generator))[:, 0]


@torch.inference_mode()
def sample(
    decoder: Decoder,
    prompts: Sequence[Tensor],
    sampling: Sampling,
    stop_tokens: Collection[int],
    seed: int = 0,
    steer: Callable[[Sample, Tensor], None] | None = None,
) -> list[Sample]:
    """Continue each embedded prompt `sampling.count` times. `steer` may edit a sample's next logits in place."""
    generator = torch.Generator().manual_seed(seed)
    samples = [Sample() for _ in range(len(prompts) * sampling.count)]
    lengths = torch.tensor([len(prompt) for prompt in prompts])
    cache = decoder.new_cache(int(lengths.sum()) + len(samples) * sampling.max_tokens)
    # A token's owner is its sample's index, or the bitwise complement of its prompt's.
    owners = (~torch.arange(len(prompts))).repeat_interleave(lengths)
    positions = torch.cat([torch.arange(len(prompt)) for prompt in prompts])
    states = decoder(torch.cat(list(prompts)), positions, (owners[:, None] == owners).tril(), cache)[0]
    logits = decoder.head(states[lengths.cumsum(0) - 1]).repeat_interleave(sampling.count, 0)
    active = list(range(len(samples)))
    for step in range(sampling.max_tokens):
        log_odds = logits.float().log_softmax(1)
        if steer:
            for index, row in zip(active, logits, strict=True):
                steer(samples[index], row)
        chosen = choose_tokens(logits, sampling, generator)
        surprisals = -log_odds.gather(1, chosen[:, None].to(log_odds.device))[:, 0]
        for index, token, surprisal in zip(active, chosen.tolist(), surprisals.tolist(), strict=True):
            if token in stop_tokens:
                samples[index].finished = True
            else:
                samples[index].tokens.append(token)
                samples[index].surprisals.append(surprisal)
        active = [index for index in active if not samples[index].finished]
        if len(active) <= sampling.stragglers * len(samples) or step + 1 == sampling.max_tokens:
            break
        rows = torch.tensor(active)
        sources = rows // sampling.count
        owners = torch.cat([owners, rows])
        visible = (rows[:, None] == owners) | (~sources[:, None] == owners)
        embedded = decoder.embed([samples[index].tokens[-1] for index in active])
        states, middles = decoder(embedded, lengths[sources] + step, visible, cache)
        for index, middle in zip(active, middles, strict=True):
            samples[index].states.append(middle)
        logits = decoder.head(states)
    return samples
