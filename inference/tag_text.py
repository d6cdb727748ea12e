"""Between running text, its words, and hashtags."""

import unicodedata
from collections.abc import Sequence

import regex

MOST_WORDS = 80
LONGEST_TAG = 30
LONGEST_MENTION = 4
SHAPES = 7
# Unlike `\w`, this keeps the vowel signs of Indic scripts inside their words.
WORD = r"[\p{L}\p{M}\p{N}]+"
# These scripts put no space between words, so a long run is a sentence and not a name.
UNSPACED_SENTENCE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}ー]{7}")
HASHTAG = regex.compile(r"#([\p{L}\p{M}\p{N}_]+)")
NOT_PROSE = regex.compile(r"\S*(?:://|www\.|@\w)\S*|<[^\s<>]+>|\|\|.*?\|\||#\S+", regex.DOTALL)
"""Links, addresses, mentions, Discord's markup and spoilers, and hashtags: nothing in them may be copied."""


def post_words(text: str) -> list[str]:
    """Words and marks, as they were typed."""
    prose = NOT_PROSE.sub(" | ", unicodedata.normalize("NFC", text))
    words: list[str] = regex.findall(rf"{WORD}|['’]s\b|\S", prose)
    return words[:MOST_WORDS]


def shape_of(word: str) -> int:
    fits = [word.isdigit(), word.islower(), word.istitle(), word.isupper(), word.lower() != word, word[:1].isalpha()]
    return [*fits, True].index(True)


def split_words(tag: str) -> list[str]:
    pattern = r"\p{Lu}+(?!\p{Ll})|\p{Lu}?[^\p{Lu}\p{N}_]+|\p{N}+"
    return [word.lower() for word in regex.findall(pattern, tag)]


def mentions(words: Sequence[str]) -> dict[str, int]:
    """Every short run of words, joined as in a tag, and the place of its last word."""
    runs = ((start, end) for end in range(len(words)) for start in range(max(end + 1 - LONGEST_MENTION, 0), end + 1))
    return {"".join(words[start : end + 1]): end for start, end in runs}


def as_tag(words: Sequence[str]) -> str:
    """Readable, and valid on both platforms, or else empty. A sign's capitals are lowered, and an acronym's kept."""
    typed = regex.sub(" ?['’] ?", "", " ".join(words))
    parts = regex.findall(WORD, typed.lower() if typed.isupper() and len(typed) > 4 else typed)
    tag = "".join(part.capitalize() if part.islower() else part for part in parts)
    return tag if is_valid(tag) and not UNSPACED_SENTENCE.search(tag) else ""


def is_valid(tag: str) -> bool:
    return bool(HASHTAG.fullmatch(f"#{tag}")) and 1 < len(tag) <= LONGEST_TAG and any(map(str.isalpha, tag))
