"""Trains UNIFIED-CO-ATT on its joint loss, for the shipped tagger and for the paper's table alike."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from deadpan.inference.coattention import Post, Read
from deadpan.inference.unified import Unified
from deadpan.training.loop import batched, optimise, trainable

BATCH = 64
LEAST_USES = 3
AGGREGATING_FROM = 0.3  # Until then, the classifier has no advice worth copying.


@dataclass(frozen=True)
class Example:
    post: Post
    spelt: Mapping[tuple[str, ...], float]
    """The tags for the decoder to spell, each with its share of the post's loss."""
    right: Sequence[int] = ()
    wrong: Sequence[int] = ()
    """Like `right`, indices among the classifier's tags. Real posts never say which tags would be wrong."""


def vocabulary_of(texts: Iterable[Sequence[str]], tags: Iterable[Sequence[str]]) -> list[str]:
    uses = Counter(word for words in texts for word in {*map(str.lower, words)})
    return ["", " ", *sorted({word for tag in tags for word in tag} | {w for w in uses if uses[w] >= LEAST_USES})]


def choice_loss(logits: Tensor, examples: Sequence[Example]) -> Tensor:
    picks = [(row, tag, 1 / len(one.right)) for row, one in enumerate(examples) for tag in one.right]
    rows, tags, shares = torch.tensor(picks).view(-1, 3).T
    return torch.sum(F.cross_entropy(logits[rows.long()], tags.long(), reduction="none") * shares) / len(examples)


def spelling_loss(model: Unified, read: Read, examples: Sequence[Example], aggregating: bool) -> Tensor:
    wanted = [(row, *pair) for row, one in enumerate(examples) for pair in one.spelt.items()]
    rows, tags, shares = zip(*wanted, strict=True)
    spelt = model.spell(tags, [[word.lower() for word in examples[row].post.words] for row in rows])
    return model.surprisal(read.rows(torch.tensor(rows)), spelt, aggregating) @ torch.tensor(shares) / len(examples)


def learn(
    model: Unified,
    examples: Sequence[Example],
    passes: int,
    rate: float,
    checkpoint: Path,
    classifier_loss: Callable[[Tensor, Sequence[Example]], Tensor] | None = choice_loss,
    *,
    spelling: bool = True,
) -> None:
    batches = batched(examples, BATCH, passes)

    def loss_of(step: int) -> Tensor:
        read = model.reader([example.post for example in batches[step]])
        losses = [classifier_loss(read.tag_logits, batches[step])] if classifier_loss else []
        if spelling and any(example.spelt for example in batches[step]):
            advised = classifier_loss is not None and step >= AGGREGATING_FROM * len(batches)
            losses.append(spelling_loss(model, read, batches[step], advised))
        return torch.stack(losses).sum()

    optimise(trainable(model.train()), range(len(batches)), loss_of, rate, checkpoint, checkpoints=4)
    model.eval()
