"""Converts the sets under humour/."""

import html
import json
import re
import shutil
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from string import ascii_uppercase
from typing import Any
from zipfile import ZipFile

Message = dict[str, Any]

LAUGHS = {"joy", "joy_cat", "laughing", "rolling_on_the_floor_laughing"}
BY_PEOPLE = (None, "thread_broadcast", "file_share", "me_message")
SPEAKERS = ["".join(letters) for length in (1, 2) for letters in product(ascii_uppercase, repeat=length)]
# Not Friends, from which CCL2020's test split comes.
SITCOMS = {"seinfeld": "*.merged", "big-bang-theory": "other_corpora/the big bang theory/*.merged"}
MARKUP = (
    (r"<mailto:[^>]*>", "[email]"),
    (r"<[a-z]+://[^|>]*\|(?![^ >]*\.[^ >]*>)([^>]+)>", r"\1 [url]"),  # A label stays, unless it is an address too.
    (r"<[a-z]+://[^>]*>|https?://\S+", "[url]"),
    (r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+", "[email]"),
    (r"<#\w+\|([^>]*)>", r"#\1"),
    (r"<!(\w+)[^>]*>", r"@\1"),
)


def ccl2020(out: Path, source: Path) -> None:
    with ZipFile(source / "train_dev_data.zip") as archive:
        members = {Path(name).name: name for name in archive.namelist()}
        for name in ("en_train.csv", "cn_train.csv"):
            (out / name).write_bytes(archive.read(members[name]))
    for name in ("en_data_with_label.csv", "zh_data_with_label.csv"):
        shutil.copy(source / name, out)


def sitcom_laughs(out: Path, source: Path) -> None:
    """Every third episode."""
    for show, pattern in SITCOMS.items():
        (out / show).mkdir()
        for episode in sorted(source.glob(pattern))[::3]:
            shutil.copy(episode, out / show)


def foc_slack(out: Path, export: Path) -> None:
    """Keeps the threads in which someone laughed, oldest first, with letters for their speakers."""
    threads: dict[tuple[str, str], dict[str, Message]] = {}
    names: dict[str, str] = {}
    for channel, message in _messages(export):
        # Replies are filed under the day they were sent, and some are filed twice.
        threads.setdefault((message.get("thread_ts") or message["ts"], channel), {})[message["ts"]] = message
        if name := message.get("user_profile", {}).get("real_name", "").strip():
            names[message["user"]] = name
    full_names = _any_of({name for name in names.values() if " " in name})
    rows: list[str] = []
    for (_, channel), by_time in sorted(threads.items()):
        thread = [by_time[time] for time in sorted(by_time)]
        if len(thread) > 1 and any(map(_laughs, thread)):
            speakers = dict(zip(dict.fromkeys(message["user"] for message in thread), SPEAKERS, strict=False))
            messages = [
                {
                    "speaker": speakers[message["user"]],
                    "text": _mask(message.get("text", ""), speakers, names, full_names),
                    "laughs": _laughs(message),
                }
                for message in thread
            ]
            rows.append(json.dumps({"id": f"foc-{len(rows) + 1:04}", "channel": channel, "messages": messages}) + "\n")
    (out / "threads.jsonl").write_text("".join(rows))


def _messages(export: Path) -> Iterator[tuple[str, Message]]:
    for day in sorted(export.glob("*/*.json")):
        if day.parent.name != "introduce-yourself":  # It is mostly personal details.
            for message in json.loads(day.read_bytes()):
                if "user" in message and "bot_id" not in message and message.get("subtype") in BY_PEOPLE:
                    yield day.parent.name, message


def _laughs(message: Message) -> int:
    laughers = {user for one in message.get("reactions", []) if one["name"] in LAUGHS for user in one["users"]}
    return len(laughers - {message["user"]})


def _any_of(words: set[str]) -> re.Pattern[str]:
    choices = "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"@?(?<!\w)({choices})(?!\w)")


def _mask(text: str, speakers: dict[str, str], names: dict[str, str], full_names: re.Pattern[str]) -> str:
    for pattern, replacement in MARKUP:
        text = re.sub(pattern, replacement, text)
    firsts = {names[user].split()[0]: letter for user, letter in speakers.items() if user in names}
    text = full_names.sub("[name]", text)
    # The shortest first names are too often ordinary words.
    text = _any_of({name for name in firsts if len(name) > 2}).sub(lambda found: f"@{firsts[found[1]]}", text)
    return html.unescape(re.sub(r"<@(\w+)[^>]*>", lambda found: f"@{speakers.get(found[1], 'user')}", text))
