"""DIP's recipe. Nearly every picture at hand is from a sarcastic post, so each also serves in plain examples."""

import json
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.metrics import f1_score
from torch import Tensor
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from deadpan.inference import weightfile
from deadpan.inference.originality import words_of
from deadpan.training.incongruity import Dip, Picture
from deadpan.training.loop import batched, optimise
from deadpan.training.m2sag import Triple, clean, load_triples, load_tweets
from deadpan.training.photos import embed_regions
from deadpan.training.recipe import Run

BATCH = 32
LEARNING_RATE = 2e-4
CAPTIONS = 1000
PICTURE_WORDS = 5


@dataclass(frozen=True)
class Example:
    picture: Picture
    text: str
    sarcastic: bool
    kind: str


def picture_words(description: str) -> list[str]:
    return [word for word in words_of(description) if word not in ENGLISH_STOP_WORDS][:PICTURE_WORDS]


def examples(run: Run, split: str, triples: Sequence[Triple]) -> Iterator[Example]:
    tweets, chance = load_tweets(run, split), random.Random(0)
    yield from (Example(t.picture_words, t.text, t.sarcastic, "MMSD2.0") for t in tweets[: run.limit])
    plain_tweets = [tweet.text for tweet in tweets if not tweet.sarcastic]
    pictures = embed_regions(run, [triple.picture for triple in triples])
    for index, (picture, triple) in enumerate(zip(pictures, triples, strict=True)):
        yield Example(picture, triple.text, True, "sarcasm with its picture")
        if index % 3 == 0:
            yield Example(pictures[index - 1], triple.text, False, "sarcasm with another picture")
        elif index % 3 == 1 or not triple.literal:
            yield Example(picture, chance.choice(plain_tweets), False, "a plain tweet with that picture")
        else:
            yield from (Example(picture, text, False, "a plain reading of that picture") for text in triple.literal)


def plain_captions(run: Run) -> list[Example]:
    listing = json.loads(run.dataset("photos/coco-captions/captions_val2017.json").read_bytes())
    held_out = " ".join(run.dataset(f"photos/{split}.txt").read_text() for split in ("dev", "test"))
    captions = defaultdict(list)
    for row in listing["annotations"]:
        captions[f"{row['image_id']:012}"].append(row["caption"])
    usable = [some for photo, some in captions.items() if photo not in held_out][: run.limit or CAPTIONS]
    return [Example(picture_words(some[0]), clean(some[-1]), False, "caption") for some in usable]


def of_like_length(items: list[Example]) -> list[list[Example]]:
    """Batches with little padding."""
    pools = [sorted(pool, key=lambda example: len(example.text)) for pool in batched(items, 8 * BATCH)]
    batches = [pool[start : start + BATCH] for pool in pools for start in range(0, len(pool), BATCH)]
    return random.Random(0).sample(batches, len(batches))


def load_dip(run: Run) -> Dip:
    tensors, notes = weightfile.load(run.made_by("dip"), run.sentences)
    dip = Dip(run.sentences, notes["region_width"])
    dip.load_state_dict(tensors, strict=False)
    return dip.to(run.runtime.device).eval()


def train(run: Run) -> dict[str, float]:
    torch.manual_seed(0)
    triples, lexicon, device = load_triples(run), SentimentIntensityAnalyzer(), run.runtime.device
    training = [*examples(run, "train", triples["train"]), *plain_captions(run)]
    width = next(example.picture.shape[1] for example in training if isinstance(example.picture, Tensor))
    dip = Dip(run.sentences, width).to(device)

    def loss_of(batch: list[Example]) -> Tensor:
        with torch.autocast("cpu", enabled=run.runtime.has_cpu_bfloat16):
            cues = dip([example.picture for example in batch], [example.text for example in batch])
        targets = [(example.sarcastic, lexicon.polarity_scores(example.text)["compound"]) for example in batch]
        return dip.loss(cues, *torch.tensor(targets, device=device).T)

    checkpoint = run.scratch("dip", (run.sentences, [example.text for example in training]))
    learnt = {name: value for name, value in dip.named_parameters() if "word_embeddings" not in name}
    optimise(learnt, of_like_length(training), loss_of, LEARNING_RATE, checkpoint)
    weightfile.save(run.output("dip"), learnt, run.sentences, region_width=width)

    dip, outcomes = load_dip(run), defaultdict(list)
    with torch.no_grad():
        for batch in of_like_length(list(examples(run, "test", triples["test"]))):
            logits = dip([example.picture for example in batch], [example.text for example in batch]).logit
            for example, logit in zip(batch, logits.tolist(), strict=True):
                outcomes[example.kind].append((example.sarcastic, logit > 0))
    figures = {f"accuracy, {kind}": sum(a == b for a, b in pairs) / len(pairs) for kind, pairs in outcomes.items()}
    sizes = {f"{split} triples": len(found) for split, found in triples.items()}
    return figures | sizes | {"F1, MMSD2.0": f1_score(*zip(*outcomes["MMSD2.0"], strict=True))}
