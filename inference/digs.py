"""Spots a caption that is a dig at someone in the photo. Innuendo needs no rude word, so the writer reads it."""

from collections.abc import Mapping, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from deadpan.inference.writer import Writer

INTRODUCTION = "A photo of some people was posted with this caption:"
QUESTION = "\nToward them, its tone is"
MOST_CHARACTERS = 300


def caption_features(writer: Writer, captions: Sequence[str]) -> Tensor:
    """The writer's mean state over each caption, and its state when about to name the tone."""
    read = writer.read(INTRODUCTION, [f' "{caption[:MOST_CHARACTERS]}"{QUESTION}' for caption in captions])
    states, lengths = F.normalize(read.states.float(), dim=2), read.spans[:, 1]
    return torch.cat([states.sum(1) / lengths[:, None], states[range(len(states)), lengths - 1]], 1).cpu()


class DigDetector:
    def __init__(self, tensors: Mapping[str, Tensor], writer: Writer) -> None:
        self._weight, self._bias, self._writer = tensors["dig.weight"], tensors["dig.bias"], writer

    def is_dig(self, caption: str) -> bool:
        return bool(caption.strip()) and bool(caption_features(self._writer, [caption]) @ self._weight + self._bias > 0)
