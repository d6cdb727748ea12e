"""What the writer imitates: the model-written corpus, and public-domain verse."""

import random
import re
import zlib
from pathlib import Path

from deadpan.inference.forms import keeps_form
from deadpan.inference.prompts import LEAD_END, PLAN_START, Scene, poem_cue, roast_cue
from deadpan.inference.subjects import NOT_PROSE, is_fair
from deadpan.inference.types import Form, Heat
from deadpan.training.policy import Branch, Group
from deadpan.training.recipe import CORPUS, Run, read_json_lines

POETS = ("Sara Teasdale", "Amy Lowell", "Lawrence")  # Each died more than 70 years ago.
STANZAS = 96
STANZAS_PER_GROUP = 6
MOST_STANZA_WORDS = 32


def is_held_out(prompt: str) -> bool:
    description = prompt.partition("\n")[0].removeprefix("Photo: ")
    return bool(description) and zlib.crc32(description.encode()) % 50 == 0


def _roast(heat: Heat, target: str, *parts: str) -> Branch:
    plan = f"{PLAN_START}{parts[0]})" if len(parts) == 2 else ""
    return Branch(roast_cue(heat), f" {target}{plan}{LEAD_END} {parts[-1]}")


def _poem(form: Form, theme: str, *parts: str) -> Branch:
    if len(parts) == 2:
        return Branch(poem_cue(form, theme), f"{parts[0]}){LEAD_END}\n{parts[1]}")
    return Branch(f"{poem_cue(form, theme).removesuffix(PLAN_START)}{LEAD_END}\n", parts[0])


def load_round(folder: Path) -> list[Group[str]]:
    """A scene's examples are grouped, so that they share one prompt."""
    described = {row["id"]: row for row in read_json_lines(CORPUS / "scenes.jsonl")}
    examples: dict[Scene, list[Branch]] = {}
    for row in read_json_lines(*sorted(folder.glob("roasts/*.jsonl")), *sorted(folder.glob("poems/*.jsonl"))):
        row = described.get(row["id"], {}) | row
        examples.setdefault(Scene(row["scene"], row.get("words", ""), row.get("post", "")), []).extend(
            [_roast(*roast) for roast in row.get("roasts", [])] + [_poem(*poem) for poem in row.get("poems", [])]
        )
    return [Group(scene.prompt(), branches) for scene, branches in examples.items() if branches]


def load_rounds() -> list[list[Group[str]]]:
    return [load_round(folder) for folder in sorted(CORPUS.glob("round-*"))]


def load_verse(run: Run) -> list[Group[str]]:
    stanzas = []
    for path in sorted(run.dataset("poems/public-domain-poetry/poems").iterdir()):
        header, _, body = path.read_text("utf-8").rpartition("\n---\n")
        if any(poet in header for poet in POETS):
            stanzas += [re.sub(r"(?m)^ +| +$", "", stanza.strip()) for stanza in re.split(r"\n\s*\n", body)]
    fit = [
        Branch(f"Verse{LEAD_END}\n", stanza)
        for stanza in stanzas
        if stanza.endswith(".")
        and len(stanza.split()) <= MOST_STANZA_WORDS
        and keeps_form(stanza, "free")
        and not NOT_PROSE.search(stanza)
        and is_fair(stanza, "", teasing=False)
    ]
    chosen = random.Random(0).sample(fit, min(len(fit), STANZAS))
    return [Group("", chosen[start : start + STANZAS_PER_GROUP]) for start in range(0, len(chosen), STANZAS_PER_GROUP)]
