"""Ranks a conversation's messages by the model's reading and the room's laughter."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from deadpan.bot.chat_settings import Sensitivity
from deadpan.bot.events import Message
from deadpan.bot.laughter import is_hearty, is_laugh, laughing_repliers
from deadpan.bot.memory import MAX_TEXT_LENGTH, PAUSE_BETWEEN_CONVERSATIONS
from deadpan.inference.types import HumourRequest, Inference, Reading

READING_BATCH = 32

# Scores are log-odds against the average message. People's laughter outweighs the model's opinion.
REACTION_WEIGHT = 4.0
HEARTY_REPLY_WEIGHT, ANY_REPLY_WEIGHT = 2.0, 0.5
WIT_LIMIT = 2.0
FUNNY = 1.0
# None is under WIT_LIMIT, so the model alone never earns a flag.
CLEARLY_FUNNY: dict[Sensitivity, float] = {"rare": 6.5, "normal": 3.0, "eager": 2.0}
CLEAR_LEAD = 0.5
GRAVE = 0.5
# Laughter next to bad news is often nerves, so the unasked flag also looks at the messages around the winner.
GRAVE_NEIGHBOUR = 0.8
NEIGHBOURS = 3


@dataclass(frozen=True)
class Ranking:
    order: list[int]
    """Every message's index, funniest first."""
    funny: list[int]
    """The head of `order` that is worth pointing at."""
    flagged: int | None
    ranked_count: int


def split_conversations(messages: Sequence[Message]) -> list[list[Message]]:
    conversations: list[list[Message]] = []
    for message in messages:
        if not conversations or message.sent_at - conversations[-1][-1].sent_at > PAUSE_BETWEEN_CONVERSATIONS:
            conversations.append([])
        conversations[-1].append(message)
    return conversations


def can_win(message: Message) -> bool:
    if message.author.is_bot or re.match(r"[/!]\w+(?:[@\s]|$)", message.text):
        return False
    return bool(message.pictures) or (not is_laugh(message.text) and bool(message.text.strip() or message.laughs))


async def rank(
    messages: Sequence[Message], inference: Inference, *, background: bool = False, sensitivity: Sensitivity = "normal"
) -> Ranking:
    messages = [replace(message, text=message.text[:MAX_TEXT_LENGTH]) for message in messages]
    eligible = [can_win(message) for message in messages]
    # Laughs are read too: "lol he died" is no winner, but it does say what kind of conversation this is.
    to_read = [index for index, message in enumerate(messages) if message.text.strip() and not message.author.is_bot]
    readings = [Reading(wit=0.0, gravity=0.0)] * len(messages)
    for start in range(0, len(to_read), READING_BATCH):
        batch = to_read[start : start + READING_BATCH]
        request = HumourRequest([messages[index].text for index in batch])
        for index, reading in zip(batch, await inference.humour(request, background=background), strict=True):
            readings[index] = reading

    replies = zip(laughing_repliers(messages, eligible, is_hearty), laughing_repliers(messages, eligible), strict=True)
    evidence = [
        REACTION_WEIGHT * math.log2(1 + message.laughs)
        + HEARTY_REPLY_WEIGHT * math.log2(1 + len(hearty))
        + ANY_REPLY_WEIGHT * math.log2(1 + len(laughers))
        for message, (hearty, laughers) in zip(messages, replies, strict=True)
    ]
    scores = [WIT_LIMIT * math.tanh(r.wit / WIT_LIMIT) + laughs for r, laughs in zip(readings, evidence, strict=True)]
    fit = [may_win and reading.gravity < GRAVE for may_win, reading in zip(eligible, readings, strict=True)]
    order = sorted(range(len(messages)), key=lambda index: (fit[index], eligible[index], scores[index]), reverse=True)
    funny = [index for index in order if fit[index] and scores[index] >= FUNNY]

    flagged = None
    if funny and scores[best := funny[0]] >= CLEARLY_FUNNY[sensitivity]:
        leads = len(funny) == 1 or scores[best] - scores[funny[1]] >= CLEAR_LEAD
        around = readings[max(best - NEIGHBOURS, 0) : best + NEIGHBOURS + 1]
        if leads and all(reading.gravity < GRAVE_NEIGHBOUR for reading in around):
            flagged = best
    return Ranking(order, funny, flagged, sum(eligible))
