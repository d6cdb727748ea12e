"""Ranks a conversation's messages by the model's reading and the room's laughter."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from deadpan.bot.chat_settings import Sensitivity
from deadpan.bot.events import Message
from deadpan.bot.laughter import lines_of
from deadpan.bot.memory import MAX_TEXT_LENGTH, PAUSE_BETWEEN_CONVERSATIONS
from deadpan.inference.laughter import is_laugh
from deadpan.inference.types import HumourRequest, Inference, Line, Reading

# A long thread is read a stretch at a time, with some lines on either side for context.
STRETCH, MARGIN = 32, 8
LONGEST_TALK = 1000

# Scores are log-odds that people laughed. A laughing reaction is that very thing, so it outweighs the model.
REACTION_WEIGHT = 4.0
FUNNY = -2.0
CLEARLY_FUNNY: dict[Sensitivity, float] = {"rare": 3.5, "normal": -0.5, "eager": -1.5}
GRAVE = 0.5
SOLEMN = 0.3


@dataclass(frozen=True)
class Ranking:
    order: list[int]
    """Every message's index, funniest first."""
    funny: list[int]
    """The head of `order` that is worth pointing at."""
    flagged: int | None
    ranked_count: int
    encodings: list[bytes]


def split_conversations(messages: Iterable[Message]) -> Iterator[list[Message]]:
    talk: list[Message] = []
    for message in messages:
        if talk and (message.sent_at - talk[-1].sent_at > PAUSE_BETWEEN_CONVERSATIONS or len(talk) == LONGEST_TALK):
            yield talk
            talk = []
        talk.append(message)
    if talk:
        yield talk


def can_win(message: Message) -> bool:
    if message.author.is_bot or re.match(r"[/!]\w+(?:[@\s]|$)", message.text):
        return False
    return bool(message.pictures) or (not is_laugh(message.text) and bool(message.text.strip() or message.laughs))


async def _read(lines: list[Line], inference: Inference, lane: int, background: bool) -> list[Reading]:
    readings: list[Reading] = []
    for start in range(0, len(lines), STRETCH):
        before = min(start, MARGIN)
        window = slice(start - before, start + STRETCH + MARGIN)
        read = await inference.humour(HumourRequest(lines[window], lane), background=background)
        lines[window] = [replace(line, encoding=one.encoding) for line, one in zip(lines[window], read, strict=True)]
        readings += read[before : before + STRETCH]
    return readings


async def rank(
    messages: Sequence[Message], inference: Inference, *, background: bool = False, sensitivity: Sensitivity = "normal"
) -> Ranking:
    messages = [replace(message, text=message.text[:MAX_TEXT_LENGTH]) for message in messages]
    if not any(eligible := [can_win(message) for message in messages]):
        return Ranking(list(range(len(messages))), [], None, 0, [message.encoding for message in messages])
    lines, lane = lines_of(messages), messages[0].place.chat.lane
    read = dict(zip(lines, await _read(list(lines.values()), inference, lane, background), strict=True))
    readings = [read[index] for index in range(len(messages))]

    fit = [may_win and reading.gravity < GRAVE for may_win, reading in zip(eligible, readings, strict=True)]
    scores = [
        reading.funniness + REACTION_WEIGHT * math.log2(1 + message.laughs)
        for message, reading in zip(messages, readings, strict=True)
    ]
    order = sorted(range(len(messages)), key=lambda index: (fit[index], eligible[index], scores[index]), reverse=True)
    funny = [index for index in order if fit[index] and scores[index] >= FUNNY]
    # Laughter in serious talk is often nerves, so the unasked flag keeps out of it.
    is_clear = funny and scores[funny[0]] >= CLEARLY_FUNNY[sensitivity] and readings[funny[0]].solemnity < SOLEMN
    return Ranking(order, funny, funny[0] if is_clear else None, sum(eligible), [one.encoding for one in readings])
