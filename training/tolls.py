"""Tolls on the words and openings that writer and judge together would otherwise use in reply after reply."""

from collections import Counter
from collections.abc import Iterable, Sequence

from torch import Tensor

from deadpan.inference.judge import habits, wear
from deadpan.training.examples import load_rounds
from deadpan.training.graded import Row, order_of

ALLOWANCE = 0.25
COMMONEST_OPENING = 0.18  # Of picks among ten drafts. With the service's sixteen, it is about half that.
ROUNDS = 80
STEP = 0.5


def shares(drafts: Iterable[str]) -> dict[str, float]:
    replies = list(map(habits, drafts))
    return {word: count / len(replies) for word, count in Counter(w for reply in replies for w in reply).items()}


def fit_tolls(rows: Sequence[Row], scores: Sequence[Tensor]) -> dict[str, float]:
    """Raise each word's toll until its share of the picks is within the allowance of its share of the corpus."""
    cues = {order_of(row).cue for row in rows}
    usual = shares(one.cue + one.text for group in load_rounds()[-1] for one in group.references if one.cue in cues)
    tolls: dict[str, float] = {}
    for _ in range(ROUNDS):
        charged = (some - wear(row["drafts"], tolls) for row, some in zip(rows, scores, strict=True))
        picked = shares(row["drafts"][int(some.argmax())] for row, some in zip(rows, charged, strict=True))
        # A word that is common in the corpus is grammar, and no habit.
        excess = {w: picked.get(w, 0) - 1.3 * usual.get(w, 0) - ALLOWANCE for w in sorted({*picked, *tolls})}
        excess |= {opening: picked.get(opening, 0) - COMMONEST_OPENING for opening in excess if " " in opening}
        tolls = {word: toll for word in excess if (toll := tolls.get(word, 0) + STEP * excess[word]) > 0}
    return tolls
