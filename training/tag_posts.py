"""The tagger's data: model-labelled photos, model-written posts, and Flickr photos with their owners' tags."""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from deadpan.inference.tag_text import post_words
from deadpan.training.recipe import CORPUS, Run, read_json_lines, read_table

FLICKR_TEST_SIZE = 200


@dataclass(frozen=True)
class Named:
    text: str
    is_sign: bool
    names: list[tuple[str, ...]]


@dataclass(frozen=True)
class Photo:
    path: Path
    right: list[str]
    wrong: list[str]
    post: str
    said: list[str]
    """Tags that the post's words earn."""


def named_posts(run: Run) -> Iterator[Named]:
    for path in sorted(CORPUS.glob("posts/*.tsv")):
        for row in read_table(path, "\t")[: run.limit]:
            names = [tuple(post_words(name.lower())) for name in re.findall(r"\[(.+?)]", row["text"])]
            yield Named(re.sub(r"[\[\]]", "", row["text"]), row["kind"] == "sign", names)


def labelled_photos(run: Run) -> list[Photo]:
    return [
        Photo(run.dataset(row["photo"]), row["right"], row["wrong"], row.get("post", ""), row.get("said", []))
        for row in read_json_lines(CORPUS / "photo-tags.jsonl")[: run.limit]
    ]


def flickr_test(run: Run) -> dict[Path, set[str]]:
    """No labelled photo is among these."""
    folder, tagged = run.dataset("hashtags/nuswide-cs2108"), {}
    photos = {path.name: path for path in sorted(folder.glob("*/data/*/*.jpg"))}
    for listing in sorted(folder.glob("*/*_text_tags.txt")):
        for name, *tags in filter(None, map(str.split, listing.read_text("utf-8", "replace").split("\n"))):
            if name in photos:
                tagged[photos[name]] = set(tags)
    chosen = sorted(tagged, key=lambda path: zlib.crc32(path.name.encode()))[:FLICKR_TEST_SIZE]
    return {path: tagged[path] for path in chosen}
