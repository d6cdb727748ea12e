"""Draws several continuations of each prompt, from one prefill."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from deadpan.inference.contest import Contest, Prompt, Sampling
from deadpan.inference.decoder import Decoder
from deadpan.inference.graphs import GraphSteps
from deadpan.inference.guessing import Context, Guess, Guesser
from deadpan.inference.steps import PlainSteps

SHORTLIST = 64


@dataclass(frozen=True)
class Samples:
    """One prompt's samples. The tensors are padded to `max_tokens`, with anything."""

    tokens: list[list[int]]
    finished: list[bool]
    states: Tensor
    """The decoder's middle state at each token, for the judge."""
    surprisals: Tensor
    """How unexpected the decoder found each token, before any steering."""


Appraise = Callable[[Samples], Tensor]
"""Scores unfinished samples."""
Beginning = tuple[Contest, int, list[int]]
"""A sample, and the tokens after which the next is to be drawn."""


def choose_tokens(logits: Tensor, sampling: Sampling, luck: Tensor, warmth: Tensor) -> Tensor:
    if sampling.temperature == 0:
        return logits.argmax(-1)
    best, tokens = logits.topk(min(SHORTLIST, logits.shape[-1]))
    odds = ((best - best[:, :1]).float() / warmth[:, None]).exp()
    totals = (odds * (odds >= sampling.min_p)).cumsum(1)
    return tokens.gather(1, torch.searchsorted(totals, luck[:, None] * totals[:, -1:]))[:, 0]


class Sampler:
    def __init__(
        self, decoder: Decoder, end: int, idioms: Mapping[Context, Guess], lead_ends: Collection[int] = ()
    ) -> None:
        self.decoder, self.end, self._idioms, self._lead_ends = decoder, end, idioms, set(lead_ends)
        self.steps = GraphSteps(decoder) if decoder.runtime.device.type == "cuda" else PlainSteps(decoder)

    @torch.inference_mode()
    def sample(
        self, prompts: Sequence[Prompt], sampling: Sampling, appraisers: Sequence[Appraise] = ()
    ) -> list[Samples]:
        """The heats are held only if each prompt has an appraiser."""
        count, limit, device = sampling.count, sampling.max_tokens, self.decoder.runtime.device
        contests = [Contest(prompt, sampling, self.end, self._guesser(prompt)) for prompt in prompts]
        first_rows = {contest: index * count for index, contest in enumerate(contests)}
        # Each prompt has its own luck, so that it does not matter who shares its batch.
        generators = [torch.Generator().manual_seed(prompt.seed) for prompt in prompts]
        luck = torch.cat([torch.rand(count, limit, generator=generator) for generator in generators]).to(device)
        states = prompts[0].embedded.new_zeros(*luck.shape, self.decoder.config.hidden_size)
        surprisals = torch.zeros_like(luck)

        def samples_of(contest: Contest, length: int) -> Samples:
            own = slice(first_rows[contest], first_rows[contest] + count)
            return Samples([one[:length] for one in contest.tokens], contest.finished, states[own], surprisals[own])

        logits, advance = self.steps.begin([prompt.embedded for prompt in prompts], count, limit)
        beginnings: list[Beginning] = [(contest, one, []) for contest in contests for one in range(count)]
        rows = torch.arange(len(luck), device=device)
        logits, places = logits[rows // count], torch.zeros_like(rows)
        while True:
            tokens, surprisals[rows, places] = self._draw(logits, beginnings, sampling, luck[rows, places])
            for (contest, one, before), token in zip(beginnings, tokens.tolist(), strict=True):
                contest.take(one, before, token)
            for contest, appraise in zip(contests, appraisers, strict=False):
                while length := contest.heat_due():
                    contest.narrow(appraise(samples_of(contest, length)))
            batch_size = sum(len(contest.going()) for contest in contests)
            if not batch_size:
                return [samples_of(contest, limit) for contest in contests]
            beginnings = [(contest, *one) for contest in contests for one in contest.beginnings(batch_size)]
            fed = [(first_rows[contest] + one, len(before), before[-1]) for contest, one, before in beginnings]
            rows, places, tokens = torch.tensor(fed, device=device).T
            logits, states[rows, places - 1] = advance(rows, places - 1, tokens)

    def _guesser(self, prompt: Prompt) -> Guesser | None:
        return Guesser(self._idioms, prompt.tokens, self.end) if self.steps.takes_guesses else None

    def _draw(
        self, logits: Tensor, beginnings: Sequence[Beginning], sampling: Sampling, luck: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the token that follows each beginning, and its surprisal."""
        log_odds, terms = logits.log_softmax(1, dtype=torch.float32), []
        for index, (contest, one, before) in enumerate(beginnings):
            if contest.prompt.steer:
                contest.prompt.steer(before, logits[index])
            opening = contest.openings[one]
            given = opening[len(before)] if len(before) < len(opening) else -1
            terms.append((given, self._lead_ends.isdisjoint(before)))
        givens, in_lead = torch.tensor(terms, device=logits.device).T
        warmth = sampling.temperature * torch.where(in_lead > 0, 1.0, sampling.cooling)
        tokens = choose_tokens(logits, sampling, luck, warmth).where(givens < 0, givens)
        return tokens, -log_odds.gather(1, tokens[:, None])[:, 0]
