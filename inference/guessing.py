"""Guesses a sample's next tokens from the model's stock phrases, and from those of the prompt and the other samples.

A step that is fed the guesses too can confirm several tokens for one reading of the weights. A wrong guess is thrown
away, so guessing changes the time taken, and not the odds of any text.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from deadpan.inference.settings import SHIPPED_WEIGHTS

IDIOMS = SHIPPED_WEIGHTS / "idioms.json"
DOUBT = {1: 2.0, 2: 1.0, 3: 0.5}
"""For each length of context, how many counts are held back for something new to follow it."""

Context = tuple[int, ...]
Guess = tuple[float, int]
"""A chance, and the token that has it."""


def load_idioms(role: str, vocabulary: Mapping[str, int]) -> dict[Context, Guess]:
    """They are stored as text, so another backbone uses those that it can spell."""
    return {
        tuple(vocabulary[piece] for piece in context.split()): (chance, vocabulary[follower])
        for context, (chance, follower) in json.loads(IDIOMS.read_bytes())[role].items()
        if all(piece in vocabulary for piece in [*context.split(), follower])
    }


def _contexts(tokens: Sequence[int]) -> list[Context]:
    return [tuple(tokens[-length:]) for length in DOUBT if length <= len(tokens)]


class Phrases:
    def __init__(self) -> None:
        self.followers: dict[Context, Counter[int]] = defaultdict(Counter)

    def learn(self, before: Sequence[int], token: int) -> None:
        for context in _contexts(before):
            self.followers[context][token] += 1

    def read(self, tokens: Sequence[int]) -> None:
        for at, token in enumerate(tokens):
            self.learn(tokens[:at], token)

    def likeliest(self, context: Context) -> Guess:
        [(token, count)] = self.followers[context].most_common(1)
        return count / (self.followers[context].total() + DOUBT[len(context)]), token


class Guesser:
    def __init__(self, idioms: Mapping[Context, Guess], prompt: Sequence[int], end: int) -> None:
        self._idioms, self.phrases, self._end = idioms, Phrases(), end
        self.phrases.read(prompt)

    def guess(self, tokens: list[int], opening: Sequence[int], least_chance: float) -> Iterator[list[int]]:
        """Yield the tokens with one guess more each time, while all the guesses are likely enough to be right."""
        chance = 1.0
        while True:
            own_chance, token = (1, opening[len(tokens)]) if len(tokens) < len(opening) else self._likeliest(tokens)
            if (chance := chance * own_chance) < least_chance or token == self._end:
                return
            yield (tokens := [*tokens, token])

    def _likeliest(self, before: Sequence[int]) -> Guess:
        contexts = _contexts(before)
        guesses = [self._idioms[context] for context in contexts if context in self._idioms]
        guesses += [self.phrases.likeliest(context) for context in contexts if context in self.phrases.followers]
        return max(guesses, default=(0.0, self._end))
