"""The shipped tagger's recipe: tune each tag's text embedding on photos, then train UNIFIED-CO-ATT on top of that."""

import random
from collections.abc import Iterator, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from deadpan.inference import weightfile
from deadpan.inference.coattention import Post
from deadpan.inference.likeness import SHARPNESS, Likeness, photo_of
from deadpan.inference.phrases import WordVectors, embed_phrases
from deadpan.inference.tag_text import mentions, split_words
from deadpan.inference.tagger import WIDTH, Tagger, source_words
from deadpan.inference.types import TagsRequest
from deadpan.inference.unified import Unified
from deadpan.training.photos import are_free_to_train_on, embed_regions
from deadpan.training.recipe import CORPUS, Run, read_table
from deadpan.training.tag_learning import Example, learn, vocabulary_of
from deadpan.training.tag_posts import Named, Photo, flickr_test, labelled_photos, named_posts

STEPS, FOLDS = 60, 3
VECTOR_PULL, BIAS_PULL = 0.003, 0.3
UNJUDGED = 0.1  # The weight of a tag that nobody looked at. Most are wrong, but not all.
PASSES, LEARNING_RATE = 6, 3e-3
SPELT_FROM_PICTURE = 2


class Vocabulary:
    def __init__(self, run: Run) -> None:
        rows = sorted(read_table(CORPUS / "hashtags.tsv", "\t")[: run.limit], key=lambda row: not row["phrase"])
        self.tags, self.groups = [row["tag"] for row in rows], [row["group"] for row in rows]
        self.words = [tuple(split_words(tag)) for tag in self.tags]
        self._ids = {tag.lower(): index for index, tag in enumerate(self.tags)}
        self.phrases = [photo_of(row["phrase"]) for row in rows if row["phrase"]]

    def ids(self, tags: Sequence[str]) -> list[int]:
        return list(dict.fromkeys(self._ids[tag.lower()] for tag in tags if tag.lower() in self._ids))


def embedded(run: Run, phrases: Sequence[str]) -> Tensor:
    rows = {phrase: row for row, phrase in enumerate(dict.fromkeys(phrases))}
    inputs = (run.models.embedder, list(rows))
    vectors = run.cached("phrases", inputs, lambda: embed_phrases(list(rows), run.models.embedder, run.runtime))
    return vectors[[rows[phrase] for phrase in phrases]]


def verdicts(judged: Sequence[tuple[Sequence[int], Sequence[int]]], count: int) -> tuple[Tensor, Tensor]:
    """From each post's right and wrong tags, a target and a weight for every tag."""
    targets, weights = torch.zeros(len(judged), count), torch.full((len(judged), count), UNJUDGED)
    for row, (right, wrong) in enumerate(judged):
        targets[row, list(right)], weights[row, [*right, *wrong]] = 1, 1
        weights[row] *= bool(right or wrong)
    return targets, weights


def verdict_loss(logits: Tensor, examples: Sequence[Example]) -> Tensor:
    targets, weights = verdicts([(one.right, one.wrong) for one in examples], logits.shape[1])
    return F.binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum") / len(examples)


def fit_likeness(start: Tensor, embeddings: Tensor, targets: Tensor, weights: Tensor) -> Likeness:
    likeness = Likeness(start.clone(), targets.shape[1])
    rates = [(likeness.vectors, 2e-4), (likeness.bias, 0.08), (likeness.calibration, 0.03)]
    optimiser = torch.optim.Adam([{"params": [part], "lr": rate} for part, rate in rates], fused=True)
    for _ in range(STEPS):
        loss = F.binary_cross_entropy_with_logits(likeness(embeddings), targets, weights, reduction="sum")
        drift = VECTOR_PULL * (SHARPNESS * (likeness.vectors - start)).square().sum()
        optimiser.zero_grad()
        (loss + drift + BIAS_PULL * likeness.bias.square().sum()).backward()
        optimiser.step()
    return likeness.requires_grad_(False)


def examples_of(
    photos: Sequence[Photo], bare: Sequence[Post], named: Sequence[Named], known: Vocabulary, vectors: WordVectors
) -> Iterator[Example]:
    def post_of(picture: int, text: str, printed: str = "") -> Post:
        words = source_words(text, printed)
        return Post(words, vectors(words), bare[picture].regions, bare[picture].prior)

    def spelt(picture: int, names: Sequence[tuple[str, ...]]) -> dict[tuple[str, ...], float]:
        shown = [known.words[tag] for tag in known.ids(photos[picture].right)[:SPELT_FROM_PICTURE]]
        return dict.fromkeys(shown, 0.2) | dict.fromkeys(names, 1.0)

    for row, photo in enumerate(photos):
        post, right, said = post_of(row, photo.post), known.ids(photo.right), known.ids(photo.said)
        passed_over = known.ids(list(mentions([word.lower() for word in post.words])))
        wrong = [tag for tag in known.ids(photo.wrong) + passed_over if tag not in right + said]
        if right:
            # These posts' names are not marked, so the decoder learns nothing from those that have words.
            yield Example(post, {} if photo.post else spelt(row, []), right + said, wrong)
    # A written post goes with any photo, so it says nothing about the classifier's tags.
    chance, plain = random.Random(0), [one.text for one in named if not (one.names or one.is_sign)]
    for one in named:
        row = chance.randrange(len(photos))
        texts = (chance.choice(["", chance.choice(plain)]), one.text) if one.is_sign else (one.text, "")
        yield Example(post_of(row, *texts), spelt(row, one.names))


def flickr_precision(run: Run, tagger: Tagger) -> dict[str, float]:
    """Of three slots, the share that match a tag of the owner's. An empty slot is wrong."""
    test = flickr_test(run)
    regions, request = embed_regions(run, list(test)), TagsRequest([], count=3)
    ours = [[tag[1:].lower() for tag in tagger.suggest(request, seen[None], "", lambda _: [])] for seen in regions]
    common = run.dataset("hashtags/harrison/vocab_index.txt").read_text().split()[::2][: run.limit]
    nearest = (regions[:, 0] @ embedded(run, list(map(photo_of, common))).T).topk(3).indices.tolist()
    return {
        f"Flickr precision at 3, {name}": sum(len({*a} & b) for a, b in zip(tags, test.values(), strict=True))
        / 3
        / len(test)
        for name, tags in {"zero-shot": [[common[i] for i in row] for row in nearest], "trained": ours}.items()
    }


def train(run: Run) -> dict[str, float]:
    torch.manual_seed(0)
    known, photos, named = Vocabulary(run), labelled_photos(run), list(named_posts(run))
    regions, start = embed_regions(run, [photo.path for photo in photos]), embedded(run, known.phrases)
    free = are_free_to_train_on(run, regions[:, 0])
    photos, regions = [photo for photo, is_free in zip(photos, free, strict=True) if is_free], regions[free]
    judged = verdicts([(known.ids(photo.right), known.ids(photo.wrong)) for photo in photos], len(known.tags))

    def fit(chosen: Tensor) -> Likeness:
        return fit_likeness(start, regions[chosen, 0], *(part[chosen] for part in judged))

    def unseen_priors() -> Tensor:
        """The network must learn how far to trust the likeness of a photo that it was not tuned on."""
        priors = torch.empty_like(judged[0])
        for fold in range(FOLDS):
            priors[folds == fold] = fit(folds != fold)(regions[folds == fold, 0])
        return priors

    folds, inputs = torch.arange(len(photos)) % FOLDS, (run.models.embedder, known.tags, photos)
    vectors, priors = WordVectors(run.models.embedder), run.cached("priors", inputs, unseen_priors)
    bare = [Post([], torch.empty(0), seen, prior) for seen, prior in zip(regions, priors, strict=True)]
    examples = list(examples_of(photos, bare, named, known, vectors))
    vocabulary = vocabulary_of((example.post.words for example in examples), known.words)
    model = Unified(vocabulary, known.words, start.shape[1], WIDTH)
    learn(model, examples, PASSES, LEARNING_RATE, run.scratch("tagger", (inputs, named)), verdict_loss)

    tensors = nn.ModuleDict({"likeness": fit(folds >= 0), "model": model}).state_dict()
    notes = {"tags": known.tags, "groups": known.groups, "vocabulary": vocabulary}
    weightfile.save(run.output("tagger"), tensors, run.models.embedder, **notes)
    tagger = Tagger(run.output("tagger"), run.models.embedder, run.runtime)
    return {"tags": len(known.tags), "photos": len(photos), "posts": len(named)} | flickr_precision(run, tagger)
