"""Counts the stock phrases of the writer and the describer, from which the sampler guesses ahead."""

import json
from collections.abc import Iterable

from deadpan.inference.backbones import load_tokenizer
from deadpan.inference.guessing import IDIOMS, Phrases
from deadpan.training.graded import STAGES, graded_rows
from deadpan.training.recipe import CORPUS, Run, read_json_lines

LEAST_CHANCE = {"writer": 0.35, "describer": 0.15}  # The describer has one sample, so its wrong guesses cost little.
LEAST_USES = 3


def idioms_in(texts: Iterable[str], backbone: str, least_chance: float) -> dict[str, tuple[float, str]]:
    tokenizer, phrases = load_tokenizer(backbone), Phrases()
    pieces = {token: piece for piece, token in tokenizer.get_vocab().items()}
    for text in texts:
        phrases.read(tokenizer.encode(text, add_special_tokens=False).ids)
    return {
        " ".join(pieces[one] for one in context): (round(chance, 2), pieces[token])
        for context, followers in sorted(phrases.followers.items())
        for chance, token in [phrases.likeliest(context)]
        if chance >= least_chance and followers[token] >= LEAST_USES
    }


def train(run: Run) -> dict[str, float]:
    scenes = read_json_lines(CORPUS / "scenes.jsonl", CORPUS / "practice-scenes.jsonl")
    texts = {
        "writer": [draft for stage in STAGES for row in graded_rows(stage) for draft in row["drafts"]],
        "describer": [row["scene"] for row in scenes if "photo" in row],
    }
    idioms = {
        role: idioms_in(some[: run.limit], getattr(run.models, role), LEAST_CHANCE[role])
        for role, some in texts.items()
    }
    run.out.mkdir(parents=True, exist_ok=True)
    (run.out / IDIOMS.name).write_text(json.dumps(idioms, ensure_ascii=False, separators=(",", ":")), "utf-8")
    return {role: len(some) for role, some in idioms.items()}
