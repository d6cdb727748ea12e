"""Sets a poem as a block of type that fits a column."""

import io
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.resources import files

from PIL import ImageFont

from deadpan.inference.types import Refusal

LARGEST, SMALLEST = 62, 38
LEADING = 1.36
STANZA_GAP = 0.6  # Of a line.
RUNOVER_INDENT = 1.2  # In ems.
MAX_CHARACTERS, MAX_LINES = 1000, 40


@dataclass(frozen=True)
class Line:
    text: str
    x: float
    baseline: float


@dataclass(frozen=True)
class Block:
    """Its box runs from the top of the first line's capitals to the last baseline, as the eye measures it."""

    font: ImageFont.FreeTypeFont
    lines: Sequence[Line]
    width: int
    height: int


def set_poem(poem: str, column: int) -> Block:
    """The type shrinks to keep the poet's line breaks. Only at the smallest size do lines run over."""
    if len(poem) > MAX_CHARACTERS or len(poem.splitlines()) > MAX_LINES:
        raise Refusal("That poem is too long for a card.")
    font = ImageFont.truetype(io.BytesIO((files("deadpan.bot") / "fonts/EBGaramond-Latin.otf").read_bytes()), LARGEST)
    verses = [" ".join(verse.split()) for verse in _curl(_printable(poem, font)).strip().splitlines()]
    while font.size > SMALLEST and any(font.getlength(verse) > column for verse in verses):
        font = font.font_variant(size=font.size - 2)

    lines: list[Line] = []
    baseline = float(-font.getbbox("H", anchor="ls")[1])
    for verse in verses:
        if not verse:
            baseline += STANZA_GAP * LEADING * font.size
        for text, indent in _wrap(verse, font, column):
            lines.append(Line(text, indent, baseline))
            baseline += LEADING * font.size
    if not lines:
        raise Refusal("That poem has no words to put on a card.")
    width = max(line.x + font.getlength(line.text) for line in lines)
    return Block(font, lines, math.ceil(width), math.ceil(lines[-1].baseline))


def _printable(poem: str, font: ImageFont.FreeTypeFont) -> str:
    """Leaves out emoji, but never a letter. The font draws nothing at all for a character that it lacks."""
    poem = unicodedata.normalize("NFKC", poem)
    missing = {
        character
        for character in set(poem)
        if not character.isspace() and (unicodedata.combining(character) or not font.getmask(character).getbbox())
    }
    if any(character.isalnum() for character in missing):
        raise Refusal("That poem has letters that my card's typeface lacks.")
    return "".join(character for character in poem if character not in missing)


def _curl(text: str) -> str:
    """A typewriter's quotes and dashes become a printer's."""
    text = re.sub("-{2,}", "—", text).replace(" - ", " – ")
    text = re.sub(r'(?<![^\s(\[—])"(?=\S)', "“", text)
    text = re.sub(r"(?<![^\s(\[—“])'(?!(?:tis|twas|til|em|neath|cause|n)\b|\d)(?=\S)", "‘", text, flags=re.IGNORECASE)
    return text.replace('"', "”").replace("'", "’")


def _wrap(verse: str, font: ImageFont.FreeTypeFont, column: int) -> Iterator[tuple[str, float]]:
    indent = 0.0
    while verse:
        end = len(verse)
        while (length := font.getlength(verse[:end])) > column - indent:
            space = verse.rfind(" ", 0, end)
            end = space if space > 0 else min(end - 1, int(end * (column - indent) / length))
        yield verse[:end], indent
        verse, indent = verse[end:].lstrip(), RUNOVER_INDENT * font.size
