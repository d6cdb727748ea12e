"""Holds poems to their form: by steering each token, and by checking the result."""

import functools
import re

import torch
from tokenizers import Tokenizer
from torch import Tensor

from deadpan.inference.english import rhyme_sound, rhymes, syllables
from deadpan.inference.originality import words_of
from deadpan.inference.types import Form

HAIKU = [5, 7, 5]
LONGEST_LINE = 60
RHYME_PULL = 4.0
# A haiku line that ends on one of these was cut there only to make the count.
DANGLING = {"a", "an", "the", "and", "but", "or", "of", "to", "with", "at", "as", "like", "its", "his", "their", "each"}


def _dangles(line: str) -> bool:
    opens_a_sentence = re.search(r"[.!?] +\w+ *$", line)
    return bool(opens_a_sentence) or words_of(line)[-1] in DANGLING


def keeps_form(text: str, form: Form) -> bool:
    lines = text.splitlines()
    if form == "haiku":
        return [syllables(line) for line in lines] == HAIKU and not any(map(_dangles, lines))
    if not all(0 < len(line) <= LONGEST_LINE for line in lines):
        return False
    return len(lines) == 4 and rhymes(lines[1], lines[3]) if form == "rhyme" else 4 <= len(lines) <= 10


class FormGuide:
    def __init__(self, tokenizer: Tokenizer, end: int, vocabulary_size: int, device: torch.device) -> None:
        self._tokenizer, self._end, self._size, self._device = tokenizer, end, vocabulary_size, device

    @functools.cached_property
    def _pieces(self) -> list[str]:
        return list(self._tokenizer.decode_batch([[token] for token in range(self._size)]))

    @functools.cached_property
    def _words(self) -> dict[int, str]:
        return {token: piece[1:] for token, piece in enumerate(self._pieces) if re.fullmatch(" [A-Za-z]+", piece)}

    @functools.cached_property
    def _haiku_bars(self) -> Tensor:
        pieces, end = self._pieces, self._end
        line_ends = [token for token, piece in enumerate(pieces) if "\n" in piece] + [end]
        word_syllables = torch.zeros(self._size)
        word_syllables[list(self._words)] = torch.tensor([syllables(w) or 1.0 for w in self._words.values()])
        # With words barred, the writer would reach for these and spell a word out after them.
        blanks = [token for token, piece in enumerate(pieces) if not piece.strip(" ") and token != end]
        # A row for each number of syllables left in the line.
        barred = word_syllables > torch.arange(max(HAIKU) + 1)[:, None]
        barred[:, blanks], barred[0, line_ends], barred[1:, line_ends] = True, False, True
        barred[1, [token for token, word in self._words.items() if word.lower() in DANGLING]] = True
        return barred.to(self._device)

    @functools.cached_property
    def _by_sound(self) -> dict[str | None, list[int]]:
        tokens: dict[str | None, list[int]] = {}
        for token, word in self._words.items():
            if word.islower() and len(word) > 1:
                tokens.setdefault(rhyme_sound(word), []).append(token)
        return tokens

    def steer(self, form: Form, tokens: list[int], logits: Tensor) -> None:
        _lead, *lines = self._tokenizer.decode(tokens).split("\n")
        if lines:
            (self._count_syllables if form == "haiku" else self._lean_to_rhyme)(lines, logits)

    def _count_syllables(self, lines: list[str], logits: Tensor) -> None:
        if len(lines) > len(HAIKU) or (so_far := syllables(lines[-1])) is None:
            return
        logits.masked_fill_(self._haiku_bars[max(HAIKU[len(lines) - 1] - so_far, 0)], -torch.inf)

    def _lean_to_rhyme(self, lines: list[str], logits: Tensor) -> None:
        if len(lines) != 4 or rhymes(lines[1], lines[3]) or not (partner := words_of(lines[1])[-1:]):
            return
        sound, left = rhyme_sound(*partner), (syllables(lines[1]) or 8) - (syllables(lines[3]) or 0)
        if sound and -1 <= left <= 2:
            logits[[token for token in self._by_sound.get(sound, []) if [self._words[token]] != partner]] += RHYME_PULL
