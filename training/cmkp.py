"""The hashtag paper's table: the model and its ablations on CMKP, where picture words stand in for pixels."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean, harmonic_mean

import torch
import torch.nn.functional as F
from nltk.stem import PorterStemmer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import MultiLabelBinarizer
from torch import Tensor

from deadpan.inference.coattention import Post
from deadpan.inference.phrases import WordVectors
from deadpan.inference.tag_text import MOST_WORDS
from deadpan.inference.unified import Unified
from deadpan.training.recipe import Run
from deadpan.training.tag_learning import BATCH, Example, choice_loss, learn, vocabulary_of

FOLDER = "hashtags/cmkp"
WIDTH, PASSES, LEARNING_RATE = 128, 5, 3e-3
PRINTED_WORDS = 15
SHARPNESS = 25.0
BEAM, LEAST_CHANCE = 5, 1e-3
WAYS = ("text only", "classifier only", "generator only", "unified")
Tag = tuple[str, ...]
stem = functools.cache(PorterStemmer().stem)


@dataclass(frozen=True)
class Tweet:
    words: list[str]
    printed: list[str]
    picture_words: list[str]
    tags: list[Tag]


def _lines(run: Run, name: str) -> list[str]:
    return run.dataset(f"{FOLDER}/{name}.txt").read_text("utf-8").removesuffix("\n").split("\n")[: run.limit]


def _tags(listed: str) -> list[Tag]:
    return [tuple(tag.split()) for tag in listed.split(";") if tag.strip()]


def load_tweets(run: Run, split: str) -> list[Tweet]:
    files = (_lines(run, f"tw_mm_s1/{split}_{part}") for part in ("src", "ocr_final", "attribute_cleaned"))
    return [
        Tweet(text.split()[:MOST_WORDS], printed.split()[:PRINTED_WORDS], seen.split(), _tags(tags))
        for line, printed, seen in zip(*files, strict=True)
        for text, tags, _ in [line.split("<sep>")]
    ]


def _stemmed(tags: Sequence[Tag]) -> list[Tag]:
    return list(dict.fromkeys(tuple(map(stem, tag)) for tag in tags))


def score(predicted: Sequence[Sequence[Tag]], true: Sequence[Sequence[Tag]], known: Sequence[Tag]) -> dict[str, float]:
    """In per cent, as the data's authors score it. An unseen tag is one that is not among the `known`."""
    pairs = [(_stemmed(guesses)[:5], _stemmed(tags)) for guesses, tags in zip(predicted, true, strict=True)]
    hits = [([guess in tags for guess in guesses], len(tags)) for guesses, tags in pairs]
    figures = {
        f"F1@{k}": harmonic_mean([fmean(sum(h[:k]) / k for h, _ in hits), fmean(sum(h[:k]) / n for h, n in hits)])
        for k in (1, 3, 5)
    }
    figures["MAP@5"] = fmean(sum(sum(h[:at]) / at for at, hit in enumerate(h, 1) if hit) / n for h, n in hits)
    seen = set(_stemmed(known))
    figures["unseen tags' recall at 5"] = fmean(
        [tag in guesses for guesses, tags in pairs for tag in tags if tag not in seen] or [0]
    )
    return {name: 100 * figure for name, figure in figures.items()}


def priors(tweets: Sequence[Tweet], trained: int, tags: Sequence[Tag]) -> Tensor:
    """Most tags have one or two posts, too few for a network. So it starts from each tweet's likeness to their mean.

    The first `trained` tweets make the means, and each is left out of those that it is compared with.
    """
    documents = [[*t.words, *t.printed, *(f"#{word}" for word in t.picture_words)] for t in tweets]
    weighing = TfidfVectorizer(analyzer=list, sublinear_tf=True).fit(documents[:trained])
    vectors = weighing.transform(documents)
    owned = MultiLabelBinarizer(classes=tags, sparse_output=True).fit_transform(t.tags for t in tweets[:trained])
    sums = owned.T @ vectors[:trained]
    products, own = (torch.tensor(part.toarray()).float() for part in (vectors @ sums.T, owned))
    own = F.pad(own, (0, 0, 0, len(tweets) - trained))
    squares = torch.tensor(sums.multiply(sums).sum(1).T).float() - own * (2 * products - 1)
    return SHARPNESS * (products - own) / squares.clamp(min=1e-2).sqrt()


def as_posts(tweets: Sequence[Tweet], trained: int, tags: Sequence[Tag], vectors: WordVectors) -> list[Post]:
    texts = [[*tweet.words, "|", *tweet.printed] for tweet in tweets]
    parts = zip(texts, tweets, priors(tweets, trained, tags), strict=True)
    return [Post(words, vectors(words), vectors(["picture", *t.picture_words]), prior) for words, t, prior in parts]


@torch.no_grad()
def predict(model: Unified, posts: Sequence[Post], tags: Sequence[Tag], way: str) -> list[list[Tag]]:
    predicted: list[list[Tag]] = []
    for some in (posts[start : start + BATCH] for start in range(0, len(posts), BATCH)):
        read = model.reader(some)
        if way == "classifier only":
            predicted += [[tags[i] for i in row] for row in read.tag_logits.topk(min(5, len(tags))).indices.tolist()]
        else:
            predicted += map(list, model.search(some, read, BEAM, LEAST_CHANCE, way != "generator only"))
    return predicted


def trial(run: Run, training: list[Tweet], test: list[Tweet], way: str) -> dict[str, float]:
    tags = sorted({tag for tweet in training for tag in tweet.tags})
    ids = {tag: index for index, tag in enumerate(tags)}
    shown = [replace(tweet, printed=[], picture_words=[]) if way == "text only" else tweet for tweet in training + test]
    posts = as_posts(shown, len(training), tags, WordVectors(run.models.embedder))
    examples = [
        Example(post, dict.fromkeys(tweet.tags, 1 / len(tweet.tags)), [ids[tag] for tag in tweet.tags])
        for post, tweet in zip(posts, training, strict=False)
    ]
    torch.manual_seed(0)
    model = Unified(vocabulary_of((tweet.words for tweet in training), tags), tags, posts[0].regions.shape[1], WIDTH)
    checkpoint = run.scratch("cmkp", (way, tags, PASSES, LEARNING_RATE))
    classifier_loss = None if way == "generator only" else choice_loss
    learn(model, examples, PASSES, LEARNING_RATE, checkpoint, classifier_loss, spelling=way != "classifier only")
    return score(predict(model, posts[len(training) :], tags, way), [tweet.tags for tweet in test], tags)


def train(run: Run) -> dict[str, float]:
    training, test = load_tweets(run, "valid"), load_tweets(run, "test")
    published, known = list(map(_tags, _lines(run, "best_pred"))), [tag for tweet in training for tag in tweet.tags]
    rows = {"the authors' predictions": score(published, [tweet.tags for tweet in test], known)}
    rows |= {way: trial(run, training, test, way) for way in WAYS}
    return {f"{way}: {metric}": figure for way, row in rows.items() for metric, figure in row.items()}
