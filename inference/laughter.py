"""Recognises laughter in text, and works out which message caused it. Imports no torch, so the bot can use it too."""

import re
from collections.abc import Callable, Sequence

from deadpan.inference.types import Line

LAUGHING_EMOJI = "😂🤣😆😹😁💀"
EMOJI_NAMES = r"joy(?:_cat)?|laughing|rolling_on_the_floor_laughing|skull"
LAUGH = re.compile(
    rf"""[{LAUGHING_EMOJI}]+ | :(?:{EMOJI_NAMES}): | [哈呵]{{2,}} | 笑死(?:我了|了)? | [ㅋㅎ]{{2,}}
    | (?<![a-zа-я0-9./])(?: l+o+l+(?:o+l+)*z? | lmf?a+o+ | rofl | (?:bw?|mw|a)?(?:h+a+){{2,}}h* | (?:he){{2,}}h?
        | (?:ja){{2,}}j? | (?:je){{2,}} | k{{3,}} | h{{3,}} | mdr+ | w{{3,}}(?!\.)
        | 23{{3,}} | xd+ | kekw? | а?(?:х+а+){{2,}}х* | лол
      )(?![a-zа-я0-9])
    | ^233$""",
    re.IGNORECASE | re.VERBOSE,
)
MILD_LAUGH = re.compile("[Ll]ol|[Hh](?:aha|ehe)|[Jj](?:aja|eje)|[Хх]аха|kkk|www|xd|哈哈|呵呵|ㅋㅋ|ㅎㅎ")
# Longer messages with a "lol" in them are remarks of their own, and the laugh is only their tone.
MOST_WORDS_BESIDE_A_LAUGH = 4


def count_words(text: str) -> int:
    """Two Chinese or Japanese characters count as a word."""
    return len(re.findall(r"[\u3040-\u30ff\u4e00-\u9fff]{1,2}|[^\W\u3040-\u30ff\u4e00-\u9fff]+(?:['’]\w+)?", text))


def is_laugh(text: str) -> bool:
    """Whether the message is laughter and little else."""
    rest, laughs = LAUGH.subn(" ", text)
    return laughs > 0 and count_words(rest) <= MOST_WORDS_BESIDE_A_LAUGH


def opens_with_laugh(text: str) -> bool:
    return bool(LAUGH.match(re.sub(r"^(?:@\w+\W+)+", "", text.strip())))


def has_laugh(text: str) -> bool:
    """Whether the message laughs at another."""
    return is_laugh(text) or opens_with_laugh(text)


def is_hearty(text: str) -> bool:
    """A mild laugh with a remark, such as "lol same" or "haha thanks", is mostly manners."""
    is_bare = not count_words(LAUGH.sub(" ", text))
    return has_laugh(text) and (is_bare or not all(map(MILD_LAUGH.fullmatch, LAUGH.findall(text))))


def laughers(lines: Sequence[Line], counts: Callable[[str], bool] = has_laugh) -> list[set[int]]:
    """For each line, the other speakers who followed it with laughter that `counts`."""
    found: list[set[int]] = [set() for _ in lines]
    cause = None
    for index, line in enumerate(lines):
        if not has_laugh(line.text):
            cause = index
        elif cause is not None and line.speaker != lines[cause].speaker and counts(line.text):
            found[cause].add(line.speaker)
    return found
