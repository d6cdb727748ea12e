"""The writer's prompt. Training and service both build it here, and it is short because every token costs time."""

from dataclasses import dataclass

from deadpan.inference.types import Form, Heat

FORM_NAMES: dict[Form, str] = {"free": "Free verse", "haiku": "Haiku", "rhyme": "Rhyming quatrain"}
MOST_QUOTED_CHARACTERS = 160
TARGET_END = ":"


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


def roast_cue(heat: Heat) -> str:
    """The writer names a target after this, unless it is given one, and then writes the line."""
    return f"Sarcasm, {heat}, about"


def aimed_at(target: str) -> str:
    return f" {_one_line(target.replace(TARGET_END, ' '))}{TARGET_END}"


def poem_cue(form: Form, theme: str) -> str:
    return f"{FORM_NAMES[form]}{f', {_one_line(theme)}' if theme else ''}:\n"
