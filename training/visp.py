"""ViSP's reference rows: BART at each stage, scored beside the data, the baseline and the shipped writer."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace

import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import Tensor

from deadpan.inference.drafter import Order
from deadpan.inference.humour import gists
from deadpan.inference.merging import Merging
from deadpan.inference.messages import MessageEncoder
from deadpan.inference.phrases import embed_phrases
from deadpan.training.bart import Aim, Bart
from deadpan.training.baseline import Baseline
from deadpan.training.dip import load_dip
from deadpan.training.graded import STAGES
from deadpan.training.incongruity import Dip
from deadpan.training.loop import batched
from deadpan.training.m2sag import Triple, clean, load_triples
from deadpan.training.photos import describe_photos, embed_regions
from deadpan.training.policy import Branch, Group, Objective
from deadpan.training.recipe import Run, checksum, read_table
from deadpan.training.rollouts import imitate, reinforce
from deadpan.training.unranked import first_drafts, photos_the_writer_knows

BATCH = 16
PASSES = 2
LEARNING_RATE = 1e-4
DRAWS = 14
TEST_SIZE = 48
REWARD_WEIGHT = 10.0  # Advantages are differences of probabilities, and so are small.


def bart_rows(run: Run, dip: Dip, triples: Sequence[Triple], test: Sequence[Aim]) -> dict[str, list[str]]:
    regions = embed_regions(run, [triple.picture for triple in triples])
    groups = [Group(Aim(seen, t.target), [Branch("", t.text)]) for seen, t in zip(regions, triples, strict=True)]
    inputs = (run.bart, [triple.text for triple in triples])
    start = Bart(run.bart, regions.shape[2], run.runtime)
    imitate(start, batched(groups, BATCH, PASSES), LEARNING_RATE, run.scratch("bart", inputs))

    def reward(aims: Sequence[Aim], texts: Sequence[Sequence[str]]) -> list[Tensor]:
        return [dip.score(aim.regions, some) for aim, some in zip(aims, texts, strict=True)]

    ppo, rows = Objective(reward=REWARD_WEIGHT), {}
    for name, objective in {"cross-entropy": None, "+ PPO": ppo, "+ contrastive": replace(ppo, contrast=0.5)}.items():
        checkpoint = run.scratch("bart", (inputs, objective, checksum(run.output("dip"))))
        batches = batched(groups, BATCH)[:DRAWS]
        bart = reinforce(start, batches, reward, objective, LEARNING_RATE / 2, checkpoint, 2) if objective else start
        torch.manual_seed(0)
        rows[f"BART, {name}"] = [text for [text] in bart.write(test, 1)]
    return rows


def independent_detector(run: Run) -> tuple[Callable[[Sequence[str]], float], float]:
    """A detector that shares no data and no encoder with DIP, and its AUC on its own test split."""
    encoder = MessageEncoder(run.models.dialogue, run.runtime, Merging({}, run.runtime))

    def mean_states(texts: Sequence[str]) -> Tensor:
        parts = (list(map(clean, texts[start : start + 32])) for start in range(0, len(texts), 32))
        return torch.cat([gists(encoder.states(part, last_layers=1)) for part in parts]).cpu()

    def encode(texts: Sequence[str]) -> Tensor:
        return run.cached("messages", (run.models.dialogue, texts), lambda: mean_states(texts))

    rows = read_table(run.dataset("sarcasm/isarcasmeval/train/train.En.csv"))[: run.limit]
    pairs = [(row["tweet"], int(row["sarcastic"])) for row in rows] + [(row["rephrase"], 0) for row in rows]
    texts, labels = zip(*(pair for pair in pairs if pair[0]), strict=True)
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.003, class_weight="balanced"))
    model.fit(encode(texts).numpy(), labels)
    test = read_table(run.dataset("sarcasm/isarcasmeval/test/task_A_En_test.csv"))[: run.limit]
    scores = model.decision_function(encode([row["text"] for row in test]).numpy())
    auc = roc_auc_score([int(row["sarcastic"]) for row in test], scores)
    return lambda some: float(model.predict_proba(encode(some).numpy())[:, 1].mean()), auc


def train(run: Run) -> dict[str, float]:
    torch.manual_seed(0)
    dip, triples, known = load_dip(run), load_triples(run), photos_the_writer_knows()
    unseen = [t for t in triples["test"] if f"sarcasm/mmsd2/dataset_image/{t.picture.name}" not in known][:TEST_SIZE]
    pictures = [triple.picture for triple in unseen]
    aims = [Aim(seen, triple.target) for seen, triple in zip(embed_regions(run, pictures), unseen, strict=True)]
    rows = {"the data": [triple.text for triple in unseen]} | bart_rows(run, dip, triples["train"], aims)
    scenes = describe_photos(run, pictures)
    orders = [Order(scene, seed, wish=aims[seed].target) for seed, scene in enumerate(scenes)]
    rows["baseline"] = Baseline(run.models.writer, run.runtime).write(orders)
    rows |= {stage: first_drafts(run, stage, orders) for stage in STAGES}
    (run.out / "visp.json").write_text(json.dumps(rows, indent=1))

    detect, auc = independent_detector(run)
    figures = {"test triples": len(aims), "the independent detector's AUC": auc}
    said = embed_phrases([clean(text) for texts in rows.values() for text in texts], run.models.embedder, run.runtime)
    for (name, texts), vectors in zip(rows.items(), said.split(len(aims)), strict=True):
        scores = [dip.score(aim.regions, [text]) for aim, text in zip(aims, texts, strict=True)]
        cosines = (vectors * torch.stack([aim.regions[0] for aim in aims])).sum(1)
        figures[f"{name}: DIP"] = float(torch.cat(scores).mean())
        figures[f"{name}: factual incongruity"] = 1 - float(cosines.mean())
        figures[f"{name}: independent detector"] = detect(texts)
    return figures
