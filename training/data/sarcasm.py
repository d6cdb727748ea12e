"""Converts the sets under sarcasm/."""

import json
import pickle
import re
import shutil
from pathlib import Path
from typing import NoReturn

from deadpan.training.data.files import copy, shrink
from deadpan.training.data.indexes import numbered_ids

SPLITS = ("train", "val", "test")


class PlainUnpickler(pickle.Unpickler):
    """Loads containers, strings and numbers. Anything that could run code has to come through `find_class`."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"refused to load {module}.{name}")


def mmsd2(out: Path, texts: Path, pictures: Path, words: Path) -> None:
    copy(out / "text_json_final", texts)
    ids = {str(row["image_id"]).encode() for path in texts.iterdir() for row in json.loads(path.read_bytes())}
    lines = (words / "extract_all").read_bytes().splitlines(keepends=True)
    (out / "extract").mkdir()
    (out / "extract/extract_all").write_bytes(b"".join(line for line in lines if line[2:].split(b"'")[0] in ids))
    for path in pictures.iterdir():
        shrink(path, out / "dataset_image" / path.name, 224, 72)


def more_plus(out: Path, source: Path) -> None:
    for split in SPLITS:
        shutil.copyfile(source / f"{split}_df.tsv", out / f"{split}_df.tsv")
        with (source / f"D_{split}.pkl").open("rb") as file:
            (out / f"D_{split}.json").write_text(json.dumps(PlainUnpickler(file).load()))


def msti(out: Path, labels: Path) -> None:
    """MSTI numbers its posts afresh, so a table links them to the tweets' ids."""
    copy(out / "Textual target labels", labels)
    tweets = numbered_ids("msti")
    links = [
        f"{split}\t{post}\t{tweets[post]}\n"
        for split in SPLITS
        for post in map(int, re.findall(r"IMGID:(\d+)", (labels / split).read_text("utf-8")))
        if post in tweets
    ]
    (out / "imgid_to_mmsd_id.tsv").write_text("".join(["split\timgid\tmmsd_image_id\n", *links]))
