"""UNIFIED-CO-ATT's first half: reads a post's words against its picture, and scores every known tag."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from deadpan.inference.tag_text import SHAPES, mentions, shape_of

END, UNKNOWN = 0, 1
DROPOUT = 0.3
MENTION_GAIN = 3.0  # Where training starts.


@dataclass(frozen=True)
class Post:
    words: Sequence[str]
    """Never empty: a closing mark stands in for no text."""
    word_vectors: Tensor
    regions: Tensor
    """The picture's, or the vectors of words that describe it."""
    prior: Tensor
    """Each tag's logit from the picture alone, or one number for all."""


@dataclass(frozen=True)
class Read:
    """A batch of posts. `states`, `present` and `slots` have an entry for each word."""

    states: Tensor
    present: Tensor
    slots: Tensor
    """A word's id, or if it has none, the vocabulary's size plus the place where the post first uses it."""
    fused: Tensor
    tag_logits: Tensor

    def rows(self, chosen: Tensor) -> "Read":
        return Read(*(part[chosen] for part in vars(self).values()))


def padded(rows: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    lengths = torch.tensor([len(row) for row in rows])
    return pad_sequence(list(rows), batch_first=True), torch.arange(int(lengths.max())) < lengths[:, None]


def attention(queries: Tensor, states: Tensor, present: Tensor) -> Tensor:
    scores = queries @ states.mT / math.sqrt(states.shape[2])
    return scores.masked_fill(~present[:, None], -torch.inf).softmax(2)


def _pooled(states: Tensor, present: Tensor) -> Tensor:
    """The maximum and the mean."""
    most = states.masked_fill(~present[..., None], -torch.inf).amax(1)
    return torch.stack([most, (states * present[..., None]).sum(1) / present.sum(1, keepdim=True)], 1)


class CoAttention(nn.Module):
    def __init__(self, vocabulary: Sequence[str], tags: Sequence[Sequence[str]], source_width: int, width: int) -> None:
        super().__init__()
        self.ids = {word: index for index, word in enumerate(vocabulary)}
        self._tag_ids = {"".join(words): index for index, words in enumerate(tags)}
        self.words, self.shapes = nn.Embedding(len(vocabulary), width), nn.Embedding(SHAPES, width)
        for table in (self.words, self.shapes):
            nn.init.normal_(table.weight, std=0.1)
        self.from_word, self.from_region = (
            nn.Sequential(nn.LayerNorm(source_width), nn.Dropout(DROPOUT), nn.Linear(source_width, width))
            for _ in range(2)
        )
        self.gru = nn.GRU(width, width // 2, num_layers=2, batch_first=True, bidirectional=True, dropout=DROPOUT)
        self.ask_picture, self.ask_text = nn.Linear(width, width), nn.Linear(width, width)
        self.fuse = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(6 * width, width), nn.LayerNorm(width))
        self.classify = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Dropout(DROPOUT))
        self.to_tags, self.mention = nn.Linear(width, len(tags)), nn.Linear(width, 1)
        nn.init.zeros_(self.to_tags.weight)
        nn.init.zeros_(self.to_tags.bias)
        nn.init.constant_(self.mention.bias, MENTION_GAIN)

    def slots_of(self, words: Sequence[str], source: Sequence[str]) -> list[int]:
        """Both in lower case."""
        return [self.ids.get(w, len(self.ids) + source.index(w) if w in source else UNKNOWN) for w in words]

    def embed(self, slots: Tensor) -> Tensor:
        return torch.as_tensor(self.words(slots.masked_fill(slots >= len(self.ids), UNKNOWN)))

    def forward(self, posts: Sequence[Post]) -> Read:
        lowered = [[word.lower() for word in post.words] for post in posts]
        slots, present = padded([torch.tensor(self.slots_of(words, words)) for words in lowered])
        shapes, _ = padded([torch.tensor(list(map(shape_of, post.words))) for post in posts])
        words = self.embed(slots) + self.shapes(shapes)
        words[present] += self.from_word(torch.cat([post.word_vectors for post in posts]))
        packed = pack_padded_sequence(words, present.sum(1), batch_first=True, enforce_sorted=False)
        states = words + pad_packed_sequence(self.gru(packed)[0], batch_first=True)[0]

        regions, shown = padded([post.regions for post in posts])
        regions, text = self.from_region(regions).tanh(), _pooled(states, present)
        seen = attention(self.ask_picture(text), regions, shown) @ regions
        said = attention(self.ask_text(_pooled(regions, shown)), states, present) @ states
        fused = self.fuse(torch.cat([text, seen, said], 1).flatten(1))

        logits = self.to_tags(self.classify(fused)) + torch.stack([post.prior for post in posts])
        spelt = ((row, tag, place) for row, some in enumerate(lowered) for tag, place in mentions(some).items())
        found = [(row, self._tag_ids[tag], place) for row, tag, place in spelt if tag in self._tag_ids]
        rows, tags, places = torch.tensor(found, dtype=torch.long).view(-1, 3).T
        logits[rows, tags] += self.mention(states[rows, places])[:, 0]
        return Read(states, present, slots, fused, logits)
