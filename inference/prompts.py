"""The writer's prompt. Training and service both build it here, and it is short because every token costs time.

A reply follows a lead, which is never sent: `Sarcasm, dry, about the cat (it only sleeps): Poor overworked cat.`
With the plan in brackets settled first, a small model's reply more often means something.
"""

import re
from dataclasses import dataclass

from deadpan.inference.types import Form, Heat

FORM_NAMES: dict[Form, str] = {"free": "Free verse", "haiku": "Haiku", "rhyme": "Rhyming quatrain"}
MOST_QUOTED_CHARACTERS = 160
PLAN_START, PLAN_END, LEAD_END = " (", "):", ":"


@dataclass(frozen=True)
class Scene:
    description: str
    printed_words: str = ""
    post: str = ""

    def prompt(self) -> str:
        quoted = {"Printed on it": self.printed_words, "Posted with": self.post}
        lines = [f'{label}: "{_one_line(text)}"\n' for label, text in quoted.items() if text]
        return f"Photo: {self.description}\n{''.join(lines)}"


def _one_line(text: str) -> str:
    return " ".join(text.replace('"', "'").split())[:MOST_QUOTED_CHARACTERS]


def _inside_lead(wish: str) -> str:
    return _one_line(re.sub("[():]", " ", wish))


def roast_cue(heat: Heat, target: str = "") -> str:
    """Without a target, the writer names one."""
    return f"Sarcasm, {heat}, about" + (f" {_inside_lead(target)}{PLAN_START}" if target else "")


def poem_cue(form: Form, theme: str = "") -> str:
    return f"{FORM_NAMES[form]}{f', {_inside_lead(theme)}' if theme else ''}{PLAN_START}"
