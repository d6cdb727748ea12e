"""Converts the sets under hashtags/."""

import re
import shutil
from pathlib import Path

from deadpan.training.data.files import shrink

HASHTAG = re.compile(r"(?<![A-Za-z0-9_&])#\w*[A-Za-z]")  # Neither "#1" nor an HTML escape.


def nuswide(out: Path, source: Path) -> None:
    """Keeps each tagged photo once, under the first of its categories."""
    for split in ("train", "test"):
        listing = f"{split}/{split}_text_tags.txt"
        (out / split).mkdir()
        shutil.copyfile(source / listing, out / listing)
        wanted = set(re.findall(r"(?m)^\S+", (source / listing).read_text("utf-8-sig", "replace")))
        for path in sorted(source.glob(f"{split}/data/*/*.jpg")):
            if path.name in wanted and shrink(path, out / path.relative_to(source), 240, 72):
                wanted.remove(path.name)


def mvsa(out: Path, source: Path) -> None:
    """Keeps the tweets that have a hashtag."""
    for tweet in source.glob("*.txt"):
        picture = tweet.with_suffix(".jpg")
        tagged = HASHTAG.search(tweet.read_text("utf-8", "replace"))
        if tagged and picture.exists() and shrink(picture, out / "data" / picture.name, 256, 72):
            shutil.copyfile(tweet, out / "data" / tweet.name)


def cmkp(out: Path, source: Path) -> None:
    shutil.copytree(source / "data/tw_mm_s1", out / "tw_mm_s1")
    shutil.copyfile(source / "sh/sample_pred/best_pred.txt", out / "best_pred.txt")


def tweeteval(out: Path, source: Path) -> None:
    """Keeps the tweets that have a hashtag."""
    tweets = (source / "val_text.txt").read_text("utf-8").split("\n")
    (out / "val_text.txt").write_text("".join(f"{tweet}\n" for tweet in tweets if HASHTAG.search(tweet)), "utf-8")
