"""What the calibration weighs besides a message's meaning: the room's laughter, BCSI's answers, and plain signs."""

import math
import re
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from deadpan.inference.laughter import LAUGH, count_words, is_hearty, laughers
from deadpan.inference.types import Line

SIGNS = [
    LAUGH,
    *map(re.compile, (r":\w+:|[;:]-?[)PD]|[\U0001f600-\U0001f64f]", r"\[url]|https?://", r"\?", "@", "(?i)thank")),
]


def cues(lines: Sequence[Line], logits: Tensor) -> Tensor:
    rows = []
    for at, (line, hearty, anyone) in enumerate(zip(lines, laughers(lines, is_hearty), laughers(lines), strict=True)):
        answer = next((after.text for after in lines[at + 1 : at + 2] if after.speaker != line.speaker), "")
        length = math.log1p(count_words(line.text))
        rows.append(
            [
                *(math.log1p(len(people)) for people in (hearty, anyone)),
                *(length, length**2, all(before.speaker != line.speaker for before in lines[:at])),
                *(bool(answer), math.log1p(count_words(answer)), bool(LAUGH.search(answer))),
                *(bool(sign.search(line.text)) for sign in SIGNS),
            ]
        )
    # A sure yes says more than a sure no.
    return torch.cat([torch.tensor(rows), logits, F.softplus(logits)], 1)
