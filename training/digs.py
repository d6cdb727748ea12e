"""The dig detector's head, from model-written captions and from real ones, which are taken to be ordinary."""

import functools
import re

import torch
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from torch import Tensor
from tqdm import tqdm

from deadpan.inference.digs import INTRODUCTION, QUESTION, caption_features
from deadpan.inference.drafter import Drafter
from deadpan.training.graded import adapter_file
from deadpan.training.loop import batched
from deadpan.training.recipe import CORPUS, Run, checksum, read_table

REAL_CAPTIONS = 300
BATCH = 12
INVERSE_PENALTY = 0.003
FALSE_ALARMS = 0.05


def fit_dig_head(run: Run) -> tuple[dict[str, Tensor], dict[str, float]]:
    written = read_table(CORPUS / "captions.tsv", "\t")
    unkind, ordinary = ([row["text"] for row in written if row["kind"] == kind] for kind in ("unkind", "ordinary"))
    tweets = run.dataset("hashtags/tweeteval-emoji/val_text.txt").read_text("utf-8").split("\n")[:REAL_CAPTIONS]
    ordinary += [re.sub(r"@user|…", "", tweet).strip() for tweet in tweets]
    unkind, ordinary = unkind[: run.limit], ordinary[: run.limit]
    adapter = adapter_file(run, "writer")
    drafter = functools.cache(lambda: Drafter(run.models.writer, adapter, run.runtime))

    def read(captions: list[str]) -> Tensor:
        inputs = (checksum(adapter), INTRODUCTION, QUESTION, captions)
        return run.cached("captions", inputs, lambda: caption_features(drafter().writer, captions))

    batches = batched(unkind + ordinary, BATCH)
    vectors = torch.cat([read(batch) for batch in tqdm(batches, "Captions", disable=None)])
    labels = torch.tensor([caption in unkind for batch in batches for caption in batch])
    mean, spread = vectors.mean(0), vectors.std(0).clamp(min=1e-6)
    model, scaled = LogisticRegression(C=INVERSE_PENALTY, max_iter=500), ((vectors - mean) / spread).numpy()
    folds = StratifiedKFold(min(5, len(unkind)))
    scores = torch.tensor(cross_val_predict(model, scaled, labels, cv=folds, method="decision_function")).float()
    threshold = scores[~labels].quantile(1 - FALSE_ALARMS)
    weight = torch.tensor(model.fit(scaled, labels).coef_[0]).float() / spread
    head = {"dig.weight": weight, "dig.bias": float(model.intercept_[0]) - weight @ mean - threshold}
    return head, {"digs that are caught": float((scores[labels] > threshold).float().mean())}
