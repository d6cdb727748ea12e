"""The ids that cannot be worked out from the upstreams."""

from pathlib import Path

INDEXES = Path(__file__).parents[1] / "corpus/indexes"


def _rows(name: str) -> list[list[str]]:
    return [line.split() for line in (INDEXES / name).read_text("utf-8").splitlines() if not line.startswith("#")]


def held_out_photos() -> dict[str, list[str]]:
    """The paths of the development and test photos, in the order that evaluation takes them."""
    photos: dict[str, list[str]] = {}
    for split, folder, *ids in _rows("held-out-photos.txt"):
        photos.setdefault(split, []).extend(f"{folder}/{id_}.jpg" for id_ in ids)
    return photos


def numbered_ids(name: str) -> dict[int, str]:
    """From a set's own numbers to the ids that another upstream uses for the same items."""
    ids = (id_ for row in _rows(f"{name}.txt") for id_ in row)
    return {number: id_ for number, id_ in enumerate(ids) if id_ != "-"}
