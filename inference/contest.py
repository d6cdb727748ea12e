"""One prompt's samples while they are being drawn: what each has said, and which are worth another step."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from torch import Tensor

from deadpan.inference.guessing import Guesser

Steer = Callable[[list[int], Tensor], None]
"""Given a sample's tokens so far, edits its next logits in place."""
THROUGH, FINALISTS = 0.75, 4
STEP_IN_TOKENS = 14
"""On a processor, reading the weights costs as much as computing about this many tokens."""
CAUTION = 0.08
"""Added to the chance that a guess needs, for each token by which its sample leads the slowest."""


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
    tokens: Sequence[int] = ()
    """Its text, from which samples are likely to copy."""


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
    heats: Sequence[int] = ()
    """The lengths at which the least promising quarter of the samples are dropped, down to `FINALISTS`."""


class Contest:
    def __init__(self, prompt: Prompt, sampling: Sampling, end: int, guesser: Guesser | None) -> None:
        self.prompt, self._sampling, self._end = prompt, sampling, end
        self.tokens: list[list[int]] = [[] for _ in range(sampling.count)]
        self.finished = [False] * sampling.count
        self.openings = [*prompt.openings, *[()] * sampling.count][: sampling.count]
        self._contenders = list(range(sampling.count))
        self._guesser = guesser
        # Many steered samples miss their form in the end, so all are needed.
        self._heats = [] if prompt.steer else list(sampling.heats)

    def take(self, sample: int, before: list[int], token: int) -> None:
        """Add the token that was drawn to follow `before`, unless that held a wrong guess."""
        if self.finished[sample] or before != self.tokens[sample]:
            return
        if self._guesser:
            self._guesser.phrases.learn(before, token)
        if token != self._end:
            self.tokens[sample] = [*before, token]
        closes = token in self.prompt.closers and len(before) + 1 >= self.prompt.enough
        self.finished[sample] = token == self._end or closes

    def going(self) -> list[int]:
        going = [one for one in self._contenders if not self.finished[one]]
        worth_a_step = len(going) > self._sampling.stragglers * len(self._contenders)
        return [one for one in going if worth_a_step and len(self.tokens[one]) < self._sampling.max_tokens]

    def heat_due(self) -> int | None:
        """The next heat's length, once every sample that goes on has passed it."""
        return self._heats[0] if self._heats and self._shortest() > self._heats[0] else None

    def narrow(self, scores: Tensor) -> None:
        best_first = sorted(self._contenders, key=scores.tolist().__getitem__, reverse=True)
        self._contenders = best_first[: max(FINALISTS, round(len(best_first) * THROUGH))]
        del self._heats[0]

    def _shortest(self) -> int:
        return min((len(self.tokens[one]) for one in self.going()), default=0)

    def beginnings(self, batch_size: int) -> list[tuple[int, list[int]]]:
        """Each sample that goes on, with its tokens, and then again with each guess that is worth computing."""
        slowest, beginnings = self._shortest(), []
        for one in self.going():
            beginnings.append((one, tokens := self.tokens[one]))
            if self._guesser:
                # A wrong guess wastes a token, and a right one saves this sample's share of a step.
                least_chance = batch_size / (batch_size + STEP_IN_TOKENS) + CAUTION * (len(tokens) - slowest)
                guesses = self._guesser.guess(tokens, self.openings[one], least_chance)
                room = self._sampling.max_tokens - len(tokens) - 1
                beginnings += [(one, guess) for guess in itertools.islice(guesses, room)]
        return beginnings
