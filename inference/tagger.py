"""Picks hashtags from a vocabulary by their likeness to the picture and their presence in the post."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn

from deadpan.inference import weightfile

SHARPNESS = 100.0
MENTION_BONUS = 2.0
# A tag must be this likely: fewer tags are better than wrong ones.
LEAST_SHARE = 0.035


def split_words(tag: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", tag)]


class Tagger(nn.Module):
    def __init__(self, vectors: Tensor, bias: Tensor, tags: Sequence[str], groups: Sequence[str]) -> None:
        super().__init__()
        self.vectors, self.bias = nn.Parameter(vectors), nn.Parameter(bias)
        self.tags, self.groups = tags, groups
        self._spaced = [f" {' '.join(split_words(tag))} " for tag in tags]
        self._group_of = {tag.lower(): group for tag, group in zip(tags, groups, strict=True)}

    @classmethod
    def load(cls, path: Path, backbone: str) -> Self:
        tensors, notes = weightfile.load(path, backbone)
        return cls(tensors["vectors"], tensors["bias"], notes["tags"], notes["groups"])

    def forward(self, embeddings: Tensor) -> Tensor:
        return SHARPNESS * embeddings @ self.vectors.T + self.bias

    @torch.no_grad()
    def suggest(self, embeddings: Tensor, text: str, count: int) -> list[str]:
        """`embeddings` has a row for each picture of the post."""
        words = " {} ".format(" ".join(re.findall(r"\w+", text.lower())))
        mentioned = torch.tensor([spaced in words for spaced in self._spaced])
        shares, indices = (self(embeddings) + MENTION_BONUS * mentioned).softmax(1).mean(0).sort(descending=True)
        sure = shares >= LEAST_SHARE
        taken = {self._group_of.get(tag) for tag in re.findall(r"#(\w+)", text.lower())}
        chosen = []
        for index in indices[sure].tolist():
            if self.groups[index] not in taken:
                taken.add(self.groups[index])
                chosen.append(f"#{self.tags[index]}")
        return chosen[:count]
