"""Converts the sets under photos/."""

import json
from pathlib import Path

from deadpan.training.data.files import copy, shrink
from deadpan.training.data.indexes import numbered_ids


def coco(out: Path, mini: Path, tiny: Path, validation: Path) -> None:
    """Merges two samples of COCO, with the captions of just their photos."""
    (out / "annotations").mkdir()
    # The samples' own validation listings miss many of their photos.
    for split, folders in {"train2017": [mini / "annotations", tiny / "annotations"], "val2017": [validation]}.items():
        listings = [json.loads((folder / f"captions_{split}.json").read_bytes()) for folder in folders]
        files = {path.name: path for sample in (tiny, mini) for path in (sample / split).glob("*.jpg")}
        photos = {photo["id"]: photo for listing in listings for photo in listing["images"]}
        captions = {row["id"]: row for listing in listings for row in listing["annotations"]}
        kept = {
            id_: photos[id_]
            for id_ in sorted(photos.keys() & {row["image_id"] for row in captions.values()})
            if (name := photos[id_]["file_name"]) in files and shrink(files[name], out / split / name, 512, 75)
        }
        annotations = [row for row in captions.values() if row["image_id"] in kept]
        merged = listings[0] | {"images": list(kept.values()), "annotations": annotations}
        (out / f"annotations/captions_{split}.json").write_text(json.dumps(merged))


def multim_poem(out: Path, poems: Path, pictures: Path) -> None:
    copy(out, poems)
    rows = [
        f"images/{poem}.jpg,{poem},{number}.jpg\n"
        for poem, number in numbered_ids("multim-poem").items()
        if shrink(pictures / f"{number}.jpg", out / f"images/{poem}.jpg", 224, 70)
    ]
    (out / "pairs.csv").write_text("".join(["picture_file,poem_id,upstream_file\n", *rows]))


def imagenet(out: Path, pictures: Path) -> None:
    for path in pictures.iterdir():
        shrink(path, out / path.name, 256, 70)


def memes(out: Path, pictures: Path) -> None:
    for path in pictures.iterdir():
        if path.suffix != ".txt":
            shrink(path, out / f"memes/{path.stem}.jpg", 640, 75)
