"""I2P-GAN's networks: a GRU that writes, and two that tell its poems from people's."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from deadpan.inference.runtime import Runtime
from deadpan.training.policy import Branch, Reading
from deadpan.training.rollouts import Generator, mean_state, readings

END, UNKNOWN = 0, 1
LEAST_USES = 3
MAX_TOKENS = 72
WORD_WIDTH, WIDTH = 256, 512
DROPOUT = 0.3
TEMPERATURE = 0.8


def pieces(poem: str) -> list[str]:
    """Words, with the end of a line as one more."""
    return re.findall(r"\n|\S+", poem)


def vocabulary_of(poems: Iterable[str]) -> list[str]:
    counts = Counter(piece for poem in poems for piece in pieces(poem))
    return ["", "?", *sorted(piece for piece, count in counts.items() if count >= LEAST_USES)]


class Words(nn.Embedding):
    def __init__(self, vocabulary: Sequence[str]) -> None:
        super().__init__(len(vocabulary), WORD_WIDTH)
        nn.init.normal_(self.weight, std=0.1)
        self.vocabulary, self._ids = vocabulary, {piece: index for index, piece in enumerate(vocabulary)}

    def encode(self, poems: Sequence[str]) -> tuple[Tensor, Tensor]:
        """Padded tokens, and which are present. Each poem's last is END."""
        rows = [[*(self._ids.get(piece, UNKNOWN) for piece in pieces(poem)[:MAX_TOKENS]), END] for poem in poems]
        longest = max(map(len, rows))
        tokens = torch.tensor([row + [-1] * (longest - len(row)) for row in rows], device=self.weight.device)
        return tokens.clamp(min=END), tokens >= 0

    def decode(self, tokens: list[int]) -> str:
        text = " ".join(self.vocabulary[token] for token in tokens[: [*tokens, END].index(END)])
        return re.sub(" ?\n ?", "\n", text)


class Poet(Generator[Tensor]):
    """Its source is a picture's place in the visual-poetic embedding."""

    def __init__(self, vocabulary: Sequence[str], picture_width: int, runtime: Runtime) -> None:
        super().__init__()
        self._quickly = runtime.in_cpu_bfloat16
        self.words, self.dropout = Words(vocabulary), nn.Dropout(DROPOUT)
        self.from_picture = nn.Sequential(nn.LayerNorm(picture_width), nn.Linear(picture_width, WIDTH), nn.Tanh())
        self.gru = nn.GRU(WORD_WIDTH + picture_width, WIDTH, batch_first=True)
        self.to_words = nn.Linear(WIDTH, WORD_WIDTH)

    def _advance(self, tokens: Tensor, pictures: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        inputs = torch.cat([self.dropout(self.words(tokens)), pictures[:, None].expand(-1, tokens.shape[1], -1)], 2)
        # cuDNN has no backward pass in evaluation mode, and this layer has no dropout to turn off.
        states, state = self.gru.train()(inputs, state)
        return states, state

    def _logits(self, states: Tensor) -> Tensor:
        return F.linear(self.to_words(self.dropout(states)), self.words.weight)

    def read(self, sources: Sequence[Tensor], branches: Sequence[Sequence[Branch]]) -> list[Reading]:
        counts = [len(some) for some in branches]
        tokens, present = self.words.encode([branch.text for some in branches for branch in some])
        pictures = torch.stack(list(sources)).to(tokens.device)
        owners, starts = torch.arange(len(counts)).repeat_interleave(torch.tensor(counts)), self.from_picture(pictures)
        with self._quickly():
            states, _ = self._advance(F.pad(tokens[:, :-1], (1, 0), value=END), pictures[owners], starts[owners][None])
            log_odds = -F.cross_entropy(self._logits(states[present]), tokens[present], reduction="none")
        return readings(log_odds.split(present.sum(1).tolist()), starts, mean_state(states, present), counts)

    @torch.no_grad()
    def write(self, sources: Sequence[Tensor], count: int) -> list[list[str]]:
        with self._quickly():
            tokens = self._sample(torch.stack(list(sources)).to(self.words.weight.device).repeat_interleave(count, 0))
        poems = list(map(self.words.decode, tokens.tolist()))
        return [poems[start : start + count] for start in range(0, len(poems), count)]

    def _sample(self, pictures: Tensor) -> Tensor:
        state, going = self.from_picture(pictures)[None], torch.arange(len(pictures), device=pictures.device)
        tokens = going.new_full((len(pictures), MAX_TOKENS + 1), END)
        for step in range(MAX_TOKENS):
            states, state = self._advance(tokens[going, step, None], pictures[going], state)
            logits = self._logits(states[:, 0]).float() / TEMPERATURE
            logits[:, UNKNOWN] = -torch.inf
            totals = logits.softmax(1).cumsum(1)
            # Several times faster than torch.multinomial, which draws a number for every word.
            chosen = torch.searchsorted(totals, torch.rand_like(totals[:, -1:]) * totals[:, -1:])[:, 0]
            tokens[going, step + 1] = chosen
            going, state = going[chosen != END], state[:, chosen != END]
            if not len(going):
                break
        return tokens[:, 1:]


class PoemEncoder(nn.Module):
    def __init__(self, vocabulary: Sequence[str]) -> None:
        super().__init__()
        self.words, self.gru = Words(vocabulary), nn.GRU(WORD_WIDTH, WORD_WIDTH, batch_first=True)

    def forward(self, poems: Sequence[str]) -> Tensor:
        tokens, present = self.words.encode(poems)
        return mean_state(self.gru(F.dropout(self.words(tokens), DROPOUT, self.training))[0], present)


class Discriminators(nn.Module):
    """In both, the class that earns a reward comes first."""

    def __init__(self, vocabulary: Sequence[str], picture_width: int) -> None:
        super().__init__()
        self.pairing_encoder, self.style_encoder = PoemEncoder(vocabulary), PoemEncoder(vocabulary)
        self.from_picture, self.from_poem = (
            nn.Sequential(nn.LayerNorm(width), nn.Linear(width, WIDTH), nn.Tanh())
            for width in (picture_width, WORD_WIDTH)
        )
        self.pairing_classes, self.style_classes = nn.Linear(WIDTH, 3), nn.Linear(WORD_WIDTH, 4)

    def pairing(self, pictures: Tensor, poems: Sequence[str]) -> Tensor:
        """Dm's logits: paired, unpaired, generated."""
        read = self.from_poem(self.pairing_encoder(poems))
        return torch.as_tensor(self.pairing_classes(self.from_picture(pictures.to(read.device)) * read))

    def style(self, poems: Sequence[str]) -> Tensor:
        """Dp's logits: poetic, disordered, paragraphic, generated."""
        return torch.as_tensor(self.style_classes(self.style_encoder(poems)))

    @torch.no_grad()
    def reward(self, pictures: Tensor, poems: Sequence[str], pairing_share: float) -> Tensor:
        paired, poetic = (logits.softmax(1)[:, 0] for logits in (self.pairing(pictures, poems), self.style(poems)))
        return (pairing_share * paired + (1 - pairing_share) * poetic).cpu()
