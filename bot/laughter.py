"""Laughter in a chat: in reactions, and in replies."""

import re
from collections import defaultdict
from collections.abc import Sequence

from deadpan.bot.events import Message
from deadpan.inference.laughter import EMOJI_NAMES, LAUGH, LAUGHING_EMOJI, has_laugh
from deadpan.inference.types import Line

CUSTOM_EMOJI_NAME = re.compile(rf"^(?:{EMOJI_NAMES}|lol|xd)$|kek|lul(?:w|$)|lmao|rofl|laugh|haha", re.IGNORECASE)


def is_laughing_emoji(emoji: str) -> bool:
    """Takes a Unicode emoji, or a custom one's name."""
    return bool(emoji) and (emoji[0] in LAUGHING_EMOJI or bool(CUSTOM_EMOJI_NAME.search(emoji)))


def lines_of(messages: Sequence[Message]) -> dict[int, Line]:
    """The messages without their authors, by index, with each laugh moved up behind the message that it replies to."""
    speakers: dict[str | None, int] = {}
    earlier: dict[str, int] = {}
    behind: defaultdict[int, list[int]] = defaultdict(list)
    lines = []
    for index, message in enumerate(messages):
        text, leader = "" if message.author.is_bot else message.text, index
        if has_laugh(text):
            # A picture's own caption laughs at no other message, and a reply to something out of sight at none here.
            if message.pictures or (message.reply_to is not None and message.reply_to not in earlier):
                text = LAUGH.sub("", text)
            elif message.reply_to is not None:
                leader = earlier[message.reply_to]
        earlier[message.id] = leader
        behind[leader].append(index)
        lines.append(Line(speakers.setdefault(message.author.id, len(speakers)), text, message.encoding))
    return {index: lines[index] for group in behind.values() for index in group}
