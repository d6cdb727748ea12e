"""I2P-GAN's metrics for each GRU and for the shipped writer, and how well the discriminators rank its drafts."""

import json
from collections import Counter
from collections.abc import Sequence

import torch
from nltk import ngrams
from nltk.translate.bleu_score import corpus_bleu

from deadpan.inference import weightfile
from deadpan.inference.drafter import Order, reply_in
from deadpan.training.graded import STAGES, graded_rows
from deadpan.training.grus import Discriminators
from deadpan.training.i2p import PAIRING_SHARES
from deadpan.training.judges import ranking_figures
from deadpan.training.multim import load_pairs, normalise, sentence_means
from deadpan.training.photos import describe_photos, embed_photos
from deadpan.training.poetic import WIDTH, PoeticEmbedding, load_embedding
from deadpan.training.recipe import Run
from deadpan.training.unranked import first_drafts

COMMON_NGRAMS = 2000
WRITER_PICTURES = 48


def uncommon_ngrams(poems: Sequence[str], size: int) -> set[tuple[str, ...]]:
    counts = Counter(gram for poem in poems for gram in ngrams(poem.split(), size))
    return {gram for gram, _ in counts.most_common()[COMMON_NGRAMS:]}


def novelty(poems: Sequence[str], uncommon: set[tuple[str, ...]], size: int) -> float:
    grams = [gram for poem in poems for gram in ngrams(poem.split(), size)]
    return sum(gram in uncommon for gram in grams) / max(len(grams), 1)


def overall(rows: Sequence[Sequence[float]]) -> list[float]:
    """The mean of relevance, novelty and BLEU, after scaling each column to span 0 to 1."""
    table = torch.tensor(rows)
    scaled = (table - table.amin(0)) / (table.amax(0) - table.amin(0)).clamp(min=1e-9)
    return torch.stack([part.mean(1) for part in scaled.split([1, 2, 3], 1)]).mean(0).tolist()


def discriminators_as_ranker(run: Run, embedding: PoeticEmbedding) -> dict[str, float]:
    tensors, notes = weightfile.load(run.output("discriminators"), run.models.embedder)
    judges = Discriminators(notes["vocabulary"], WIDTH).eval()
    judges.load_state_dict(tensors)
    rows = [row for stage in STAGES for row in graded_rows(stage) if "form" in row and "photo" in row][: run.limit]
    pictures = embedding.see(embed_photos(run, [run.dataset(row["photo"]) for row in rows]))[0]
    drafts = [[normalise(reply_in(draft)) for draft in row["drafts"]] for row in rows]
    shown = zip(pictures, drafts, strict=True)
    scores = [judges.reward(seen.expand(len(some), -1), some, PAIRING_SHARES["both"]) for seen, some in shown]
    return ranking_figures(rows, scores, "the discriminators as the ranker")


def train(run: Run) -> dict[str, float]:
    run.made_by("i2p", "discriminators")
    (_, test, _), embedding = load_pairs(run), load_embedding(run)
    results = json.loads((run.out / "i2p.json").read_bytes())
    scenes = describe_photos(run, test.paths[:WRITER_PICTURES])
    drafts = first_drafts(run, "writer", [Order(scene, seed, form="free") for seed, scene in enumerate(scenes)])
    uncommon = {size: uncommon_ngrams(results["trained on"], size) for size in (2, 3)}
    table: dict[str, dict[str, float]] = {}
    for name, poems in (results["written"] | {"writer": list(map(normalise, drafts))}).items():
        seen, read = embedding.see(test.pictures[: len(poems)])[0], embedding.read(sentence_means(run, poems))
        references = [[poem.split()] for poem in test.poems[: len(poems)]]
        bleus = corpus_bleu(references, [poem.split() for poem in poems], [[1 / n] * n for n in (1, 2, 3)])
        table[name] = (
            {"relevance": float((seen * read).sum(1).mean())}
            | {f"Novelty-{size}": 100 * novelty(poems, grams, size) for size, grams in uncommon.items()}
            | {f"BLEU-{size}": 100 * bleu for size, bleu in enumerate(bleus, 1)}
        )
    for row, score in zip(table.values(), overall([list(row.values()) for row in table.values()]), strict=True):
        row["overall"] = 100 * score
    figures = {f"{name}: {metric}": value for name, row in table.items() for metric, value in row.items()}
    return figures | discriminators_as_ranker(run, embedding)
