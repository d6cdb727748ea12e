"""Sarcastic tweets: MMSD2.0, and the M2SaG-style (picture, target, text) triples that MORE+ and MSTI add to it.

The three sets' own splits disagree. Every tweet here has the split that MMSD2.0 gives its id.
"""

import ast
import csv
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from deadpan.training.recipe import Run, read_table

SPLITS = ("train", "valid", "test")
LEAST_WORDS, MOST_WORDS = 4, 30


@dataclass(frozen=True)
class Tweet:
    id: str
    text: str
    sarcastic: bool
    picture_words: list[str]


@dataclass(frozen=True)
class Triple:
    picture: Path
    target: str
    text: str
    literal: list[str]
    """What MORE+ says of the same post without irony: its explanation, and a caption of the picture."""


def clean(text: str) -> str:
    """One spelling for all sources, so that a detector cannot tell them apart by case, spacing or markup."""
    text = re.sub(r"emoji_\d+|<\w+>|https?\S+|# ?(?:sarcas|iron)\w*|[@#] ?|arafed", " ", text.lower().replace("’", "'"))
    text = " ".join(re.findall(r"[a-z0-9']+|[.,!?]", text))
    return re.sub(r" (?=[.,!?]|n't\b|'(?:s|m|d|re|ve|ll)\b)", "", text).strip(" '.,")


def load_tweets(run: Run, split: str) -> list[Tweet]:
    lines = run.dataset("sarcasm/mmsd2/extract/extract_all").read_text("utf-8").splitlines()
    words = {listed[0]: listed[1:] for listed in map(ast.literal_eval, lines)}
    rows = json.loads(run.dataset(f"sarcasm/mmsd2/text_json_final/{split}.json").read_bytes())
    return [Tweet(id_ := str(row["image_id"]), clean(row["text"]), bool(row["label"]), words[id_]) for row in rows]


def _msti_targets(run: Run) -> Iterator[tuple[str, str, list[str]]]:
    links = read_table(run.dataset("sarcasm/msti/imgid_to_mmsd_id.tsv"), "\t")
    ids = {(row["split"], row["imgid"]): row["mmsd_image_id"] for row in links}
    for path in sorted(run.dataset("sarcasm/msti/Textual target labels").iterdir()):
        for block in path.read_text("utf-8").split("IMGID:")[1:]:
            number = block.split()[0]
            first = re.search(r"(?m)^.+\tB-S\n(?:.+\tI-S\n)*", block)
            if first and (path.name, number) in ids:
                yield ids[path.name, number], re.sub(r"\t[BI]-S", "", first[0]), []


def _more_targets(run: Run) -> Iterator[tuple[str, str, list[str]]]:
    for split in ("train", "val", "test"):
        captions = json.loads(run.dataset(f"sarcasm/more-plus/D_{split}.json").read_bytes())
        with run.dataset(f"sarcasm/more-plus/{split}_df.tsv").open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                yield row["pid"], row["target_of_sarcasm"], [row["explanation"], captions[row["pid"]]]


def load_triples(run: Run) -> dict[str, list[Triple]]:
    targets = {
        id_: (clean(target), list(map(clean, literal)))
        for source in (_msti_targets, _more_targets)
        for id_, target, literal in source(run)
        if clean(target)
    }
    triples: dict[str, list[Triple]] = {}
    seen: set[str | bytes] = set()
    for split in reversed(SPLITS):  # A repeated picture or text stays only in the split furthest from training.
        triples[split] = []
        for tweet in load_tweets(run, split):
            picture = run.dataset("sarcasm/mmsd2/dataset_image") / f"{tweet.id}.jpg"
            usable = tweet.sarcastic and LEAST_WORDS <= len(tweet.text.split()) <= MOST_WORDS and tweet.id in targets
            if usable and picture.exists() and seen.isdisjoint(marks := (tweet.text, picture.read_bytes())):
                seen.update(marks)
                target, literal = targets[tweet.id]
                triples[split].append(Triple(picture, target, tweet.text, literal))
    return {split: found[: run.limit] for split, found in triples.items()}
