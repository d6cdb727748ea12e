"""Joins BCSI and the room's laughter into the log-odds that people laughed, on chats that BCSI has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from deadpan.inference.cues import cues
from deadpan.inference.humour import gists
from deadpan.training.dialogues import Dialogue
from deadpan.training.punchlines import Learner, speakers_of, texts_of

FOLDS = 5
SHORTEST_THREAD = 5
CUE_FREEDOM, GIST_FREEDOM = 0.2, 0.02


@dataclass(frozen=True)
class Talk:
    features: Tensor
    """Each message's cues, then its gist."""
    laughed: Tensor


@torch.no_grad()
def read(learner: Learner, dialogue: Dialogue) -> Talk:
    states = learner.encoder.states(texts_of([dialogue]))
    logits = learner.bcsi(learner.bcsi.encode(states), speakers_of([dialogue])).cpu()
    features = torch.cat([cues(dialogue.lines, logits), gists(states).cpu()], 1)
    return Talk(features, torch.tensor(dialogue.answers["joke"], dtype=torch.float))


def _regress(talks: Sequence[Talk], gist_width: int) -> tuple[Tensor, Tensor]:
    features, laughed = torch.cat([talk.features for talk in talks]), torch.cat([talk.laughed for talk in talks])
    freedom = torch.tensor([CUE_FREEDOM] * (features.shape[1] - gist_width) + [GIST_FREEDOM] * gist_width)
    mean, scale = features.mean(0), freedom / features.std(0).clamp(min=1e-3)
    model = LogisticRegression(max_iter=300).fit(((features - mean) * scale).numpy(), laughed.numpy())
    weight = torch.tensor(model.coef_[0]).float() * scale
    return weight, float(model.intercept_[0]) - weight @ mean


def fit(
    threads: Sequence[Talk], written: Sequence[Talk], gist_width: int
) -> tuple[dict[str, Tensor], dict[str, float]]:
    talks, scores = [*threads, *written], dict[int, Tensor]()
    for fold in range(FOLDS):
        weight, bias = _regress([talk for index, talk in enumerate(talks) if index % FOLDS != fold], gist_width)
        scores |= {index: talks[index].features @ weight + bias for index in range(fold, len(talks), FOLDS)}
    long = [(scores[at], talk.laughed) for at, talk in enumerate(threads) if len(talk.laughed) >= SHORTEST_THREAD]
    figures = {
        "Slack threads of five or more": len(long),
        "first pick drew a laugh": sum(float(laughed[score.argmax()]) for score, laughed in long) / len(long),
        "chance": sum(float(laughed.mean()) for _, laughed in long) / len(long),
    }
    said = torch.cat([scores[index] for index in range(len(talks))]).sigmoid()
    truth = torch.cat([talk.laughed for talk in talks])
    for low, high in ((0, 0.1), (0.1, 0.5), (0.5, 1)):
        band = (low < said) & (said <= high)
        figures[f"{low} to {high}: said"], figures[f"{low} to {high}: true"] = (
            float(one[band].mean()) for one in (said, truth)
        )
    weight, bias = _regress(talks, gist_width)
    return {"cues": weight[:-gist_width], "gist": weight[-gist_width:], "bias": bias}, figures
