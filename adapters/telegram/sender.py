"""Everything that the bot puts into a chat. A refusal by Telegram is logged, and raised only for a card."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import telegram
from cachetools import TTLCache
from telegram import InputMediaPhoto, LinkPreviewOptions, ReplyParameters
from telegram.error import BadRequest, ChatMigrated, Forbidden, TelegramError

from deadpan.adapters.telegram.incoming import group_with_id, to_message
from deadpan.adapters.telegram.rendering import render
from deadpan.adapters.telegram.retry import patiently
from deadpan.bot.core import Bot
from deadpan.bot.events import Card, Chat, Message, Place, Reply
from deadpan.inference.types import Refusal

log = logging.getLogger(__name__)

FLAG = "🏆"
SUBSTITUTE_FLAGS = ("🤣", "😁", "💯", "🔥", "👏")
NO_PREVIEW = LinkPreviewOptions(is_disabled=True)
UPLOAD_SECONDS = 60
CARD_NOT_TAKEN = "Telegram wouldn't take the card. I may not be allowed to send photos here."


def topic_id(place: Place) -> int | None:
    return int(place.channel) if place.channel else None


def _says(error: TelegramError, phrase: str) -> bool:
    return phrase in error.message.lower()


class Sender:
    """Also the bot's Outbox."""

    def __init__(self, bot: Bot, api: telegram.Bot) -> None:
        self.api = api
        self._bot = bot
        self._reported: TTLCache[tuple[Chat, str], bool] = TTLCache(1000, 24 * 3600)

    async def send(self, place: Place, reply: Reply, reply_to: int) -> None:
        target = int(reply.about.id) if reply.about else reply_to
        with self._reporting_failure(place.chat, "send a message"):
            try:
                await self._post(place, reply, ReplyParameters(target, allow_sending_without_reply=True))
            except ChatMigrated as move:
                supergroup = group_with_id(move.new_chat_id)
                self._bot.on_chat_moved(place.chat, supergroup)
                # Message ids start afresh there, so the old one would point at something else.
                await self._post(Place(supergroup), reply, None)

    async def edit(self, place: Place, reply: Reply, message_id: int) -> None:
        if reply.card:
            await self._show_card(place, reply, reply.card, message_id)
            return
        rendered = render(reply)
        call = partial(
            self.api.edit_message_text,
            rendered.text,
            int(place.chat.id),
            message_id,
            parse_mode=None,
            entities=rendered.entities,
            reply_markup=rendered.keyboard,
            link_preview_options=NO_PREVIEW,
        )
        with self._reporting_failure(place.chat, "edit a message"):
            try:
                await patiently(call)
            except (BadRequest, ChatMigrated) as error:
                if not _says(error, "not modified"):
                    await self.send(place, reply, message_id)

    async def reply_quietly(self, message: Message, text: str) -> None:
        # Hashtags make no sense without their picture.
        only_as_reply = ReplyParameters(int(message.id), allow_sending_without_reply=False)
        with self._reporting_failure(message.place.chat, "send a message"), self._noticing_deletion(message):
            await self._post(message.place, Reply(text), only_as_reply, quiet=True)

    async def flag(self, message: Message) -> None:
        chat_id = int(message.place.chat.id)
        react = partial(self.api.set_message_reaction, chat_id, int(message.id))
        with self._reporting_failure(message.place.chat, "add a reaction"), self._noticing_deletion(message):
            # Trying comes first, because the library reads both "all reactions" and "none" as an empty list.
            try:
                await patiently(partial(react, FLAG))
            except BadRequest as error:
                if _says(error, "not found") or not (substitute := await self._substitute_flag(chat_id)):
                    raise
                await patiently(partial(react, substitute))

    async def _show_card(self, place: Place, reply: Reply, card: Card, message_id: int) -> None:
        if reply.about and await self._is_deleted(reply.about):
            self._bot.on_delete(reply.about.place, [reply.about.id])
            raise Refusal("That picture was deleted, so I won't put it on a card.")
        rendered = render(reply)
        # Photos have no alt text here, so the poem stays as the caption.
        photo = InputMediaPhoto(
            card.jpeg,
            rendered.text,
            parse_mode=None,
            caption_entities=rendered.entities,
            filename="card.jpg",
            has_spoiler=reply.spoiler,
        )
        call = partial(
            self.api.edit_message_media,
            photo,
            int(place.chat.id),
            message_id,
            reply_markup=rendered.keyboard,
            write_timeout=UPLOAD_SECONDS,
        )
        with self._reporting_failure(place.chat, "send a photo"):
            try:
                await patiently(call)
            except BadRequest as error:
                # A reply that was deleted meanwhile needs no card.
                if not (_says(error, "not found") or _says(error, "not modified")):
                    raise
            return
        raise Refusal(CARD_NOT_TAKEN)

    async def _is_deleted(self, message: Message) -> bool:
        """A deleted photo still downloads. Editing a member's message always fails, but says if it is gone."""
        if message.author.is_bot:  # It may be the host's own, which the edit would change.
            return False
        try:
            await patiently(partial(self.api.edit_message_reply_markup, int(message.place.chat.id), int(message.id)))
        except TelegramError as error:
            return _says(error, "message to edit not found")
        return False

    async def _substitute_flag(self, chat_id: int) -> str | None:
        available = (await patiently(lambda: self.api.get_chat(chat_id))).available_reactions or ()
        allowed = {reaction.emoji for reaction in available if isinstance(reaction, telegram.ReactionTypeEmoji)}
        return next((emoji for emoji in SUBSTITUTE_FLAGS if emoji in allowed), None)

    async def _post(self, place: Place, reply: Reply, target: ReplyParameters | None, *, quiet: bool = False) -> None:
        rendered = render(reply)
        call = partial(
            self.api.send_message,
            int(place.chat.id),
            rendered.text,
            parse_mode=None,  # Overrides a host's Defaults.
            entities=rendered.entities,
            reply_markup=rendered.keyboard,
            link_preview_options=NO_PREVIEW,
            reply_parameters=target,
            message_thread_id=topic_id(place),
            disable_notification=quiet,
        )
        # Telegram never shows a bot its own messages, and laughter at one must not go to the message before it.
        self._bot.on_message(to_message(await patiently(call)), self)

    @contextmanager
    def _noticing_deletion(self, message: Message) -> Iterator[None]:
        """A failed call is the only news of a deletion that a bot gets."""
        try:
            yield
        except BadRequest as error:
            if not _says(error, "not found"):
                raise
            self._bot.on_delete(message.place, [message.id])

    @contextmanager
    def _reporting_failure(self, chat: Chat, action: str) -> Iterator[None]:
        # An error's own text may quote the request, and a private chat's id is a member's id.
        where = f"group {chat.id}" if chat.asks_consent else "a private chat"
        try:
            yield
        except (BadRequest, Forbidden):
            if (chat, action) not in self._reported:
                self._reported[chat, action] = True
                log.warning("Telegram won't let the bot %s in %s. Check its permissions there.", action, where)
        except TelegramError as error:
            log.warning("Could not %s in %s: %s", action, where, type(error).__name__)
