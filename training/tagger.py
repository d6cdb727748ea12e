"""The tagger's recipe: start from each tag's text embedding, then learn from what people really tagged."""

import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor

from deadpan.inference import weightfile
from deadpan.inference.tagger import SHARPNESS, Tagger, split_words
from deadpan.training.photos import are_free_to_train_on, embed_photos
from deadpan.training.phrases import embed_phrases
from deadpan.training.recipe import CORPUS, Run, read_table

STEPS = 150
# Posters leave out most tags that are true, so the model is held close to where it started.
VECTOR_PULL = 0.002
BIAS_PULL = 0.0005

Post = tuple[Path, set[str]]


def flickr_posts(run: Run) -> Iterator[Post]:
    folder = run.dataset("hashtags/nuswide-cs2108")
    photos = {path.name: path for path in sorted(folder.glob("*/data/*/*.jpg"))}
    for listing in sorted(folder.glob("*/*_text_tags.txt")):
        for name, *tags in filter(None, map(str.split, listing.read_text("utf-8", "replace").split("\n"))):
            if name in photos:
                yield photos.pop(name), set(tags)


def twitter_posts(run: Run) -> Iterator[Post]:
    for path in sorted(run.dataset("hashtags/mvsa-single/data").glob("*.txt")):
        yield path.with_suffix(".jpg"), set(re.findall(r"#(\w+)", path.read_text("utf-8", "replace").lower()))


def captioned_photos(run: Run) -> Iterator[Post]:
    """A word or pair of words counts as a tag when two of a photo's five captions use it."""
    for split in ("train2017", "val2017"):
        listing = json.loads(run.dataset(f"photos/coco-photos/annotations/captions_{split}.json").read_bytes())
        once: dict[int, set[str]] = {}
        twice: dict[int, set[str]] = {}
        for row in listing["annotations"]:
            words = re.findall("(?:hot |teddy )?[a-z]+", row["caption"].lower())  # Neither is an animal.
            words = [word.replace(" ", "") for word in words]
            terms = {*words, *map(str.__add__, words, words[1:])}
            twice.setdefault(row["image_id"], set()).update(terms & once.setdefault(row["image_id"], set()))
            once[row["image_id"]] |= terms
        for photo in listing["images"]:
            yield run.dataset(f"photos/coco-photos/{split}/{photo['file_name']}"), twice[photo["id"]]


def starting_tagger(run: Run) -> Tagger:
    rows = read_table(CORPUS / "hashtags.tsv", "\t")[: run.limit]
    phrases = [f"a photo of {row['phrase']}." for row in rows] + [" ".join(split_words(row["tag"])) for row in rows]
    embedded = run.cached(
        "phrases", (run.models.embedder, phrases), lambda: embed_phrases(phrases, run.models.embedder, run.runtime)
    )
    vectors = torch.nn.functional.normalize(embedded.view(2, len(rows), -1).mean(0), dim=1)
    return Tagger(vectors, torch.zeros(len(rows)), [row["tag"] for row in rows], [row["group"] for row in rows])


def fit(tagger: Tagger, embeddings: Tensor, targets: Tensor) -> None:
    start = tagger.vectors.detach().clone()
    optimiser = torch.optim.Adam([{"params": [tagger.vectors], "lr": 2e-4}, {"params": [tagger.bias], "lr": 0.03}])
    for _ in range(STEPS):
        loss = torch.nn.functional.cross_entropy(tagger(embeddings), targets / targets.sum(1, keepdim=True))
        drift = (SHARPNESS * (tagger.vectors - start)).square().sum()
        optimiser.zero_grad()
        (loss + VECTOR_PULL * drift + BIAS_PULL * tagger.bias.square().sum()).backward()
        optimiser.step()


def precision_at_3(tagger: Tagger, embeddings: Tensor, true_tags: list[set[str]]) -> float:
    """A tag that was not given counts as wrong."""
    suggested = (tagger.suggest(embedding[None], "", 3) for embedding in embeddings)
    right = sum(tag[1:].lower() in true for tags, true in zip(suggested, true_tags, strict=True) for tag in tags)
    return right / max(3 * len(true_tags), 1)


def train(run: Run) -> dict[str, float]:
    tagger = starting_tagger(run)
    names = [tag.lower() for tag in tagger.tags]
    flickr, *others = (
        [post for post in source(run) if not post[1].isdisjoint(names)][: run.limit]
        for source in (flickr_posts, twitter_posts, captioned_photos)
    )
    test = sorted(flickr, key=lambda post: zlib.crc32(post[0].name.encode()))[: min(200, len(flickr) // 3)]
    posts = [post for post in flickr if post not in test] + [post for source in others for post in source]
    test_embeddings, embeddings = (embed_photos(run, [path for path, _ in part]) for part in (test, posts))
    targets = torch.tensor([[name in tags for name in names] for _, tags in posts]).float()
    usable = are_free_to_train_on(run, embeddings)

    before = precision_at_3(tagger, test_embeddings, [tags for _, tags in test])
    fit(tagger, embeddings[usable], targets[usable])
    weightfile.save(
        run.output("tagger"), tagger.state_dict(), run.models.embedder, tags=tagger.tags, groups=tagger.groups
    )
    return {
        "tags": len(names),
        "posts": int(usable.sum()),
        "Flickr precision at 3, untrained": before,
        "Flickr precision at 3": precision_at_3(tagger, test_embeddings, [tags for _, tags in test]),
    }
