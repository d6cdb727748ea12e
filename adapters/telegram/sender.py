"""Everything that the bot puts into a chat, or takes out of one."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import telegram
from telegram import InputMediaPhoto, LinkPreviewOptions, ReplyParameters
from telegram.error import BadRequest, ChatMigrated, Forbidden, TelegramError

from deadpan.adapters.telegram.incoming import group_with_id, private_chat_with, to_message
from deadpan.adapters.telegram.rendering import render
from deadpan.adapters.telegram.retry import patiently
from deadpan.bot.core import Bot
from deadpan.bot.events import Card, Message, Place, Reply, Undelivered

log = logging.getLogger(__name__)

FLAG = "🏆"
SUBSTITUTE_FLAGS = ("🤣", "😁", "💯", "🔥", "👏")
NO_PREVIEW = LinkPreviewOptions(is_disabled=True)
UPLOAD_SECONDS = 60
CARD_NOT_TAKEN = "Telegram wouldn't take the card. I may not be allowed to send photos here."
TOO_OLD = "Telegram won't let me remove that one. An admin can delete it."
TO_SEND = "the right to send messages"
TO_REACT = f"one of these reactions to be allowed: {' '.join((FLAG, *SUBSTITUTE_FLAGS))}"
# Telegram gives most refusals for want of a right as a Bad Request.
FORBIDDEN_WORDS = ("not enough rights", "no rights", "forbidden", "chat_restricted", "reaction_invalid")


def topic_id(place: Place) -> int | None:
    return int(place.channel) if place.channel else None


def _says(error: TelegramError, phrase: str) -> bool:
    return phrase in error.message.lower()


@contextmanager
def _as_undelivered(needs: str, reason: str = "Telegram wouldn't take that. Try again in a moment.") -> Iterator[None]:
    """`needs` is what is missing if Telegram forbids the call."""
    try:
        yield
    except TelegramError as error:
        if isinstance(error, Forbidden) or any(_says(error, word) for word in FORBIDDEN_WORDS):
            raise Undelivered(reason, needs) from None
        # An error's own text may quote the request.
        log.warning("Dropped something that Telegram did not take (%s).", type(error).__name__)
        raise Undelivered(reason) from None


class Sender:
    """Also the bot's Outbox."""

    def __init__(self, bot: Bot, api: telegram.Bot) -> None:
        self.api = api
        self._bot = bot

    async def post(self, place: Place, reply: Reply) -> None:
        with _as_undelivered(TO_SEND):
            await self._post(place, reply, None)

    async def send(self, place: Place, reply: Reply, reply_to: int) -> None:
        target = int(reply.about.id) if reply.about else reply_to
        with _as_undelivered(TO_SEND):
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
        with _as_undelivered(TO_SEND):
            try:
                await patiently(call)
            except (BadRequest, ChatMigrated) as error:
                if not _says(error, "not modified"):
                    await self.send(place, reply, message_id)

    async def remove(self, place: Place, message_id: int) -> None:
        chat_id = int(place.chat.id)
        with _as_undelivered("", TOO_OLD):
            try:
                await patiently(partial(self.api.delete_message, chat_id, message_id))
            except BadRequest as error:
                # After 48 hours a bot may no longer delete its message, but may still edit it.
                if not _says(error, "not found"):
                    await patiently(
                        partial(self.api.edit_message_text, "Removed.", chat_id, message_id, parse_mode=None)
                    )

    async def reply_quietly(self, message: Message, reply: Reply) -> None:
        # It would make no sense without the message that it is about.
        only_as_reply = ReplyParameters(int(message.id), allow_sending_without_reply=False)
        with _as_undelivered(TO_SEND), self._noticing_deletion(message):
            await self._post(message.place, reply, only_as_reply, quiet=True)

    async def tell_admins(self, place: Place, reply: Reply, channel: str) -> bool:
        """Telegram lets a bot write only to those admins who have started a private chat with it."""
        if not all(link.message.link for link in reply.links):
            return False  # A basic group's messages have no address, so the admins could not find this one.
        try:
            chat = await patiently(partial(self.api.get_chat, int(place.chat.id)))
            admins = await patiently(partial(self.api.get_chat_administrators, chat.id))
        except TelegramError:
            return False
        reply = replace(reply, text=f"In {chat.title}: {reply.text}")
        places = [Place(private_chat_with(admin.user.id)) for admin in admins if not admin.user.is_bot]
        return None in await asyncio.gather(*(self._post(each, reply, None) for each in places), return_exceptions=True)

    async def flag(self, message: Message) -> None:
        chat_id = int(message.place.chat.id)
        react = partial(self.api.set_message_reaction, chat_id, int(message.id))
        with _as_undelivered(TO_REACT), self._noticing_deletion(message):
            # Trying comes first, because the library reads both "all reactions" and "none" as an empty list.
            try:
                await patiently(partial(react, FLAG))
            except BadRequest as error:
                if _says(error, "not found") or not (substitute := await self._substitute_flag(chat_id)):
                    raise
                await patiently(partial(react, substitute))

    async def _show_card(self, place: Place, reply: Reply, card: Card, message_id: int) -> None:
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
        with _as_undelivered("the right to send photos", CARD_NOT_TAKEN):
            try:
                await patiently(call)
            except BadRequest as error:
                # A reply that was deleted meanwhile needs no card.
                if not (_says(error, "not found") or _says(error, "not modified")):
                    raise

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
