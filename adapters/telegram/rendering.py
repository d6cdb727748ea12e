"""Turns a Reply into Telegram's text, entities and keyboard. No markup is ever parsed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from telegram import InlineKeyboardButton, InlineKeyboardMarkup, Message, MessageEntity
from telegram.constants import CallbackQueryLimit, MessageLimit

from deadpan.bot.events import Button, Reply

# Tells Deadpan's buttons from a host's.
ACTION_PREFIX = "dp:"
MAX_LABEL_LENGTH = 80
SHORT_LABEL_LENGTH = 14
# Telegram finds mentions and links in plain text by itself. An invisible word joiner hides them from it.
WORD_JOINER = "\u2060"
INSIDE_MENTION_OR_LINK = re.compile(r"(?<=@)(?=\w)|(?<=:)(?=//)|(?<=\w\.)(?=[^\W\d_]{2})|(?<=\d\.)(?=\d+\.\d)")


@dataclass(frozen=True)
class Rendered:
    text: str
    entities: list[MessageEntity]
    keyboard: InlineKeyboardMarkup | None


def render(reply: Reply) -> Rendered:
    labels = [_clip(_defuse(link.label), MAX_LABEL_LENGTH) for link in reply.links]
    limit = MessageLimit.CAPTION_LENGTH if reply.card else MessageLimit.MAX_TEXT_LENGTH
    room = limit - sum(1 + _utf16_length(label) for label in labels)
    text = _clip(_defuse(reply.text), room) or "…"
    entities = [MessageEntity(MessageEntity.SPOILER, 0, _utf16_length(text))] if reply.spoiler else []
    for link, label in zip(reply.links, labels, strict=True):
        if link.message.link:
            start, length = _utf16_length(text) + 1, _utf16_length(label)
            entities.append(MessageEntity(MessageEntity.TEXT_LINK, start, length, url=link.message.link))
        text += f"\n{label}"
    return Rendered(text, entities, _keyboard(reply.buttons) if reply.buttons else None)


def render_pop_up(reply: Reply) -> str:
    return _clip(reply.text, CallbackQueryLimit.ANSWER_CALLBACK_QUERY_TEXT_LENGTH)


def is_card(message: Message) -> bool:
    """The bot's own photo over a button of Deadpan's. A host's photos have none."""
    is_own = message.from_user is not None and message.from_user.id == message.get_bot().id
    return is_own and bool(message.photo) and any(data.startswith(ACTION_PREFIX) for data in button_data(message))


def button_data(message: Message) -> list[str]:
    rows = message.reply_markup.inline_keyboard if message.reply_markup else ()
    return [str(button.callback_data) for row in rows for button in row]


def _keyboard(buttons: Sequence[Button]) -> InlineKeyboardMarkup:
    """Phones cut off long labels that share a row. Short ones pair up from the end, so the first may stand alone."""
    rows: list[list[InlineKeyboardButton]] = []
    for button in reversed(buttons):
        key = InlineKeyboardButton(button.label, callback_data=ACTION_PREFIX + button.action)
        if rows and len(rows[0]) == 1 and max(len(key.text), len(rows[0][0].text)) <= SHORT_LABEL_LENGTH:
            rows[0].insert(0, key)
        else:
            rows.insert(0, [key])
    return InlineKeyboardMarkup(rows)


def _defuse(text: str) -> str:
    return INSIDE_MENTION_OR_LINK.sub(WORD_JOINER, text.strip())


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2


def _clip(text: str, limit: int) -> str:
    units = text.encode("utf-16-le", "replace")
    if len(units) <= 2 * limit:
        return units.decode("utf-16-le")
    return units[: 2 * (limit - 1)].decode("utf-16-le", "ignore") + "…"
