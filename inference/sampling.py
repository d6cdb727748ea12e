"""Draws several continuations of each prompt, from one prefill."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from deadpan.inference.decoder import Decoder
from deadpan.inference.graphs import GraphSteps
from deadpan.inference.steps import PlainSteps

Steer = Callable[[list[int], Tensor], None]
"""Given a sample's tokens so far, edits its next logits in place."""
SHORTLIST = 64
FINALISTS = 8


@dataclass(frozen=True)
class Prompt:
    embedded: Tensor
    seed: int = 0
    steer: Steer | None = None
    closers: Sequence[int] = ()
    """Tokens that end a sample and stay in it, once it is `enough` tokens long."""
    enough: int = 0
    openings: Sequence[Sequence[int]] = ()
    """The tokens that the first samples must start with."""


@dataclass(frozen=True)
class Sampling:
    count: int
    max_tokens: int
    temperature: float = 0.0
    min_p: float = 0.0
    cooling: float = 1.0
    """Multiplies the temperature once a sample's lead has ended: plans should vary, and their wording be sure."""
    stragglers: float = 0.0
    """The share of samples not worth waiting for: a step costs half as much for the last few as for all."""
    halfway: int = 0
    """The length at which the less promising half of a prompt's samples are dropped, leaving `FINALISTS` at least."""


@dataclass(frozen=True)
class Samples:
    """One prompt's samples. The tensors are padded to `max_tokens`."""

    tokens: list[list[int]]
    finished: list[bool]
    states: Tensor
    """The decoder's middle state at each token, for the judge."""
    surprisals: Tensor
    """How unexpected the decoder found each token, before any steering."""


Appraise = Callable[[Samples], Tensor]
"""Scores unfinished samples."""


def choose_tokens(logits: Tensor, sampling: Sampling, luck: Tensor, warmth: Tensor) -> Tensor:
    if sampling.temperature == 0:
        return logits.argmax(-1)
    best, tokens = logits.topk(min(SHORTLIST, logits.shape[-1]))
    odds = ((best - best[:, :1]).float() / warmth[:, None]).exp()
    totals = (odds * (odds >= sampling.min_p)).cumsum(1)
    return tokens.gather(1, torch.searchsorted(totals, luck[:, None] * totals[:, -1:]))[:, 0]


def _given_tokens(prompts: Sequence[Prompt], sampling: Sampling) -> Tensor:
    """[row, step]: the openings' tokens, and -1 where one is to be drawn."""
    given = torch.full((len(prompts), sampling.count, sampling.max_tokens), -1)
    for some, prompt in zip(given, prompts, strict=True):
        for row, opening in zip(some, prompt.openings, strict=False):
            row[: len(opening)] = torch.tensor(opening[: sampling.max_tokens])
    return given.flatten(0, 1)


class Sampler:
    def __init__(self, decoder: Decoder, end: int, lead_ends: Collection[int] = ()) -> None:
        self.decoder, self.end = decoder, end
        self._ends_lead = decoder.embeddings.new_zeros(len(decoder.embeddings), dtype=torch.bool)
        self._ends_lead[list(lead_ends)] = True
        self.steps = GraphSteps(decoder) if decoder.runtime.device.type == "cuda" else PlainSteps(decoder)

    @torch.inference_mode()
    def sample(self, prompts: Sequence[Prompt], sampling: Sampling, appraise: Appraise | None = None) -> list[Samples]:
        count, limit, device = sampling.count, sampling.max_tokens, self.decoder.runtime.device
        # Each prompt has its own luck, so that it does not matter who shares its batch.
        generators = [torch.Generator().manual_seed(prompt.seed) for prompt in prompts]
        luck = torch.cat([torch.rand(count, limit, generator=generator) for generator in generators]).to(device)
        closes_at, given = self._closing_steps(prompts, limit), _given_tokens(prompts, sampling).to(device)

        logits, advance = self.steps.begin([prompt.embedded for prompt in prompts], count, limit)
        rows = torch.arange(len(luck), device=device)
        logits, tokens = logits[rows // count], torch.full_like(luck, self.end, dtype=torch.long)
        states = prompts[0].embedded.new_zeros(*luck.shape, self.decoder.config.hidden_size)
        surprisals, finished = torch.zeros_like(luck), torch.zeros_like(rows, dtype=torch.bool)
        warmth = luck.new_full([len(luck)], sampling.temperature)
        contending = torch.ones_like(finished).view(-1, count)

        def by_prompt() -> list[Samples]:
            written = [row[: [*row, self.end].index(self.end)] for row in tokens.tolist()]
            ended, parts = finished.tolist(), (slice(at, at + count) for at in range(0, len(written), count))
            return [Samples(written[part], ended[part], states[part], surprisals[part]) for part in parts]

        for step in range(limit):
            log_odds = logits.log_softmax(1, dtype=torch.float32)
            if any(prompt.steer for prompt in prompts):
                for row, so_far, row_logits in zip(rows.tolist(), tokens[rows, :step].tolist(), logits, strict=True):
                    if steer := prompts[row // count].steer:
                        steer(so_far, row_logits)
            drawn = choose_tokens(logits, sampling, luck[rows, step], warmth[rows])
            tokens[rows, step] = chosen = drawn.where(given[rows, step] < 0, given[rows, step])
            surprisals[rows, step] = -log_odds.gather(1, chosen[:, None])[:, 0]
            finished[rows] = closes_at[rows // count, chosen] <= step
            warmth.masked_fill_(self._ends_lead[tokens[:, step]], sampling.temperature * sampling.cooling)
            going = contending & ~finished.view(-1, count)
            worth_a_step = going.sum(1, keepdim=True) > sampling.stragglers * contending.sum(1, keepdim=True)
            rows = (going & worth_a_step).flatten().nonzero()[:, 0]
            if not len(rows) or step + 1 == limit:
                break
            logits, states[rows, step] = advance(rows, tokens[rows, step])
            if appraise and step + 1 == sampling.halfway:
                for prompt, samples, own in zip(prompts, by_prompt(), contending, strict=True):
                    if not prompt.steer:  # Many steered samples miss their form in the end, so all are needed.
                        own[appraise(samples).argsort(descending=True)[max(FINALISTS, count // 2) :]] = False
                kept = contending.flatten()[rows]
                if not kept.any():
                    break
                rows, logits = rows[kept], logits[kept]
        return by_prompt()

    def _closing_steps(self, prompts: Sequence[Prompt], limit: int) -> Tensor:
        """[prompt, token]: the first step at which that token ends a sample."""
        steps = torch.full((len(prompts), len(self.decoder.embeddings)), limit, device=self.decoder.runtime.device)
        for index, prompt in enumerate(prompts):
            steps[index, list(prompt.closers)] = prompt.enough - 1
        steps[:, self.end] = 0
        return steps
