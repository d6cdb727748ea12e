"""The humour scorer's recipe: two logistic heads, wit and gravity, on a frozen encoder."""

import zlib
from dataclasses import dataclass

import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from torch import Tensor

from deadpan.inference import weightfile
from deadpan.inference.humour import LAYERS, MessageEncoder
from deadpan.training.recipe import CORPUS, Run, read_json_lines, read_table

FOLDS = 5
WIT_FREEDOM = 0.001
GRAVITY_FREEDOM = 0.01
SITCOM_LINES = 2500
RATED_JOKES = 2000


@dataclass(frozen=True)
class Source:
    vectors: Tensor
    labels: Tensor
    importance: float
    folds: Tensor

    def without(self, fold: int) -> "Source":
        kept = self.folds != fold
        return Source(self.vectors[kept], self.labels[kept], self.importance, self.folds[kept])


def fit_sources(sources: list[Source], freedom: float, balance: bool) -> tuple[Tensor, Tensor]:
    """With `balance`, both classes weigh the same within each source, so that telling sources apart earns nothing."""
    weights = []
    for source in sources:
        share = source.labels.float().mean()
        balanced = torch.where(source.labels, 0.5 / share, 0.5 / (1 - share))
        weights.append(source.importance * (balanced if balance else torch.ones(len(source.labels))))
    vectors, labels = torch.cat([one.vectors for one in sources]), torch.cat([one.labels for one in sources])
    mean, spread = vectors.mean(0), vectors.std(0).clamp(min=1e-6)
    model = LogisticRegression(C=freedom, max_iter=500)
    model.fit(((vectors - mean) / spread).numpy(), labels.numpy(), torch.cat(weights).numpy())
    weight = torch.from_numpy(model.coef_[0]).float() / spread
    return weight, float(model.intercept_[0]) - weight @ mean


def train(run: Run) -> dict[str, float]:
    encoder = MessageEncoder(run.models.dialogue, run.runtime)

    def source(rows: list[tuple[str, bool, str]], importance: float) -> Source:
        """Each row is a text, its label, and a key that keeps related texts in one fold."""
        texts, labels, keys = zip(*rows, strict=True)
        vectors = run.cached("messages", (run.models.dialogue, LAYERS, texts), lambda: encoder.encode(texts))
        folds = torch.tensor([zlib.crc32(key.encode()) % FOLDS for key in keys])
        return Source(vectors, torch.tensor(labels), importance, folds)

    def table(name: str, text: str, label: str, count: int) -> list[tuple[str, bool, str]]:
        return [(row[text], row[label] == "1", "") for row in read_table(run.dataset(name))[: run.limit or count]]

    threads = read_json_lines(run.dataset("humour/foc-slack/threads.jsonl"))[: run.limit]
    slack = source([(m["text"], m["laughs"] > 0, thread["id"]) for thread in threads for m in thread["messages"]], 1)
    lines = read_table(CORPUS / "chat-lines.tsv", "\t")
    lines = lines[:: len(lines) // run.limit if run.limit else 1]
    written = source([(row["text"], row["kind"] == "joke", row["text"]) for row in lines], 2)
    others = [
        source(table("humour/hahackathon/hahackathon_train.csv", "text", "is_humor", RATED_JOKES), 0.3),
        source(table("humour/ccl2020/en_train.csv", "Sentence", "Label", SITCOM_LINES), 0.3),
        source(table("humour/ccl2020/cn_train.csv", "Sentence", "Label", SITCOM_LINES), 0.3),
    ]
    grave = Source(written.vectors, torch.tensor([row["kind"] == "grave" for row in lines]), 1, written.folds)
    ordinary = Source(slack.vectors, torch.zeros_like(slack.labels), 0.1, slack.folds)

    def fit(fold: int) -> dict[str, Tensor]:
        wit, _ = fit_sources([slack.without(fold), written.without(fold), *others], WIT_FREEDOM, balance=True)
        gravity = fit_sources([grave.without(fold), ordinary.without(fold)], GRAVITY_FREEDOM, balance=False)
        # Zero is the average line of everyday chat.
        centre = written.vectors[~written.labels & ~grave.labels].mean(0) @ wit
        return {"wit.weight": wit, "wit.bias": -centre, "gravity.weight": gravity[0], "gravity.bias": gravity[1]}

    wit, gravity = torch.empty(len(slack.labels)), torch.empty(len(lines))
    for fold in range(FOLDS):
        heads = fit(fold)
        wit[slack.folds == fold] = slack.vectors[slack.folds == fold] @ heads["wit.weight"]
        gravity[grave.folds == fold] = (
            grave.vectors[grave.folds == fold] @ heads["gravity.weight"] + heads["gravity.bias"]
        )
    weightfile.save(run.output("humour"), fit(fold=-1), run.models.dialogue)

    lengths = [len(thread["messages"]) for thread in threads]
    long = [pair for pair in zip(wit.split(lengths), slack.labels.split(lengths), strict=True) if len(pair[0]) >= 5]
    return {
        "Slack threads of five or more": len(long),
        "first pick drew a laugh": sum(bool(laughed[scores.argmax()]) for scores, laughed in long) / len(long),
        "chance": sum(float(laughed.float().mean()) for _, laughed in long) / len(long),
        "wit AUC on Slack": roc_auc_score(slack.labels, wit),
        "grave lines caught": float((gravity[grave.labels] > 0).float().mean()),
        "jokes taken for grave": float((gravity[written.labels] > 0).float().mean()),
    }
