"""Model-written plans, filed by subject. The writer words a good idea well, but seldom has one."""

import json
import random
import re
from collections import defaultdict
from pathlib import Path

from deadpan.inference.originality import words_of

PLANS = Path(__file__).parent / "plans"
PERSON = "person"
PERSONS = {"man", "men", "woman", "women", "people", "boy", "girl", "guy", "lady", "child", "children", "individual"}
LONGEST_PHRASE = 4
# Descriptions say these of almost anything, and often first.
INCIDENTAL = {"close up", "scenic", "standing", "sitting", "shirt", "black shirt", "table", "snow covered", "camera"}
# A cue's weight is multiplied for each subject named before it, for being a situation, and for being incidental.
LATER, SITUATION, SLIGHT = 0.35, 1.5, 0.12
Plan = tuple[str, str]
"""A target, if it is for a roast, and the idea."""


def _weight(cue: tuple[str, ...], places: dict[str, int]) -> float:
    named = [places[phrase] for phrase in cue if phrase != PERSON] or [0]
    weight: float = LATER ** (sum(named) / len(named)) * (SITUATION if len(cue) > 1 else 1)
    return weight * (SLIGHT if INCIDENTAL.issuperset({*cue} - {PERSON}) else 1)


class Notebook:
    def __init__(self) -> None:
        self._plans: dict[tuple[str, ...], dict[str, list[Plan]]] = defaultdict(lambda: {"roast": [], "poem": []})
        for line in (line for path in sorted(PLANS.glob("*.jsonl")) for line in path.read_bytes().splitlines()):
            entry = json.loads(line)
            for cue in entry["cues"]:
                filed = self._plans[tuple(sorted(" ".join(words_of(phrase)) for phrase in cue.split("+")))]
                filed["roast"] += map(tuple, entry["roasts"])
                filed["poem"] += [("", idea) for idea in entry["poems"]]
        self._phrases = {phrase for cue in self._plans for phrase in cue}

    def _phrase_at(self, words: list[str], start: int) -> str:
        for length in range(LONGEST_PHRASE, 0, -1):
            text = " ".join(words[start : start + length])
            for phrase in (text, re.sub("'?s$", "", text), re.sub("(?<=[hosx])es$", "", text)):
                if phrase in self._phrases:
                    return phrase
        return ""

    def subjects(self, text: str) -> dict[tuple[str, ...], float]:
        """The cues that the text meets, weighted by how early it names them."""
        words, start = [PERSON if word in PERSONS else word for word in words_of(text)], 0
        places: dict[str, int] = {}
        while start < len(words):
            if phrase := self._phrase_at(words, start):
                places.setdefault(phrase, len(places.keys() - INCIDENTAL - {PERSON}))
            start += phrase.count(" ") + 1
        return {cue: _weight(cue, places) for cue in self._plans if all(phrase in places for phrase in cue)}

    def draw(self, kind: str, text: str, seed: int) -> list[Plan]:
        """The plans for the text, shuffled so that those for its main subject tend to come first."""
        weights: dict[Plan, float] = {}
        for cue, weight in self.subjects(text).items():
            for plan in self._plans[cue][kind]:
                weights[plan] = max(weights.get(plan, 0), weight)
        chance = random.Random(seed)
        return sorted(weights, key=lambda plan: chance.expovariate(weights[plan]))
