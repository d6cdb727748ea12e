"""Recognises laughter in text and reactions, and works out which message caused it."""

import re
from collections.abc import Callable, Sequence

from deadpan.bot.events import Message

LAUGHING_EMOJI = "😂🤣😆😹😁💀"
EMOJI_NAMES = r"joy(?:_cat)?|laughing|rolling_on_the_floor_laughing|skull"
CUSTOM_EMOJI_NAME = re.compile(rf"^(?:{EMOJI_NAMES}|lol|xd)$|kek|lul(?:w|$)|lmao|rofl|laugh|haha", re.IGNORECASE)
LAUGH = re.compile(
    rf"""[{LAUGHING_EMOJI}]+ | :(?:{EMOJI_NAMES}): | [哈呵]{{2,}} | 笑死(?:我了|了)? | [ㅋㅎ]{{2,}}
    | (?<![a-zа-я0-9./])(?: l+o+l+(?:o+l+)*z? | lmf?a+o+ | rofl | (?:bw|mw|a)?(?:h+a+){{2,}}h* | (?:he){{2,}}h?
        | (?:ja){{2,}}j? | (?:je){{2,}} | k{{3,}} | w{{3,}}(?!\.) | 23{{3,}} | xd+ | kekw? | а?(?:х+а+){{2,}}х* | лол
      )(?![a-zа-я0-9])
    | ^233$""",
    re.IGNORECASE | re.VERBOSE,
)
MILD_LAUGH = re.compile("[Ll]ol|[Hh](?:aha|ehe)|[Jj](?:aja|eje)|[Хх]аха|kkk|www|xd|哈哈|呵呵|ㅋㅋ|ㅎㅎ")
# Longer messages with a "lol" in them are remarks of their own, and the laugh is only their tone.
MOST_WORDS_BESIDE_A_LAUGH = 4
LOOK_BACK = 4


def is_laughing_emoji(emoji: str) -> bool:
    """Takes a Unicode emoji, or a custom one's name."""
    return bool(emoji) and (emoji[0] in LAUGHING_EMOJI or bool(CUSTOM_EMOJI_NAME.search(emoji)))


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


def laughing_repliers(
    messages: Sequence[Message], can_win: Sequence[bool], counts: Callable[[str], bool] = has_laugh
) -> list[set[str | None]]:
    """For each message, the other people who answered it with laughter that `counts`."""
    index_of = {message.id: index for index, message in enumerate(messages)}
    laughers: list[set[str | None]] = [set() for _ in messages]
    for index, message in enumerate(messages):
        if message.author.is_bot or not counts(message.text):
            continue
        if message.reply_to is not None:
            cause = index_of.get(message.reply_to)
        else:
            earlier = range(index - 1, max(index - 1 - LOOK_BACK, -1), -1)
            cause = next((at for at in earlier if not _only_joins_in(messages[at])), None)
        if cause is not None and can_win[cause] and messages[cause].author.id != message.author.id:
            laughers[cause].add(message.author.id)
    return laughers


def _only_joins_in(message: Message) -> bool:
    return not message.pictures and has_laugh(message.text)
