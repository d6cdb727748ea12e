"""Routes an Application's updates to the bot. It touches nothing else of a host's, its logging included."""

import logging
from typing import Any

import telegram
from cachetools import TTLCache
from telegram import Update
from telegram.constants import ChatType
from telegram.ext import Application, TypeHandler, filters

from deadpan.adapters.answering import Answering
from deadpan.adapters.telegram import incoming
from deadpan.adapters.telegram.albums import CommandAlbums
from deadpan.adapters.telegram.rendering import ACTION_PREFIX
from deadpan.adapters.telegram.responders import MessageResponder, PressResponder
from deadpan.adapters.telegram.sender import Sender
from deadpan.bot import commands
from deadpan.bot.core import Bot
from deadpan.bot.events import Command, Message, Place, Responder
from deadpan.inference.errors import log_failure

log = logging.getLogger(__name__)

AnyApplication = Application[Any, Any, Any, Any, Any, Any]

# Telegram sends reactions only to a bot that asks for them by name.
ALLOWED_UPDATES = (
    Update.MESSAGE,
    Update.EDITED_MESSAGE,
    Update.CALLBACK_QUERY,
    Update.MESSAGE_REACTION,
    Update.MY_CHAT_MEMBER,
)
# Only one handler of a group sees an update, so Deadpan takes a group that no host is likely to use.
GROUP = 8787


class Handlers:
    def __init__(self, bot: Bot, application: AnyApplication, *, group: int = GROUP) -> None:
        self._bot, self._application, self._group = bot, application, group
        self._sender = Sender(bot, application.bot)
        self._albums = CommandAlbums()
        self._seen_updates: TTLCache[int, bool] = TTLCache(10_000, 24 * 3600)
        self._answering = Answering()
        # Blocking keeps the updates in order. The callback itself never waits.
        self._handler: TypeHandler[Update, Any, None] = TypeHandler(Update, self._on_update, block=True)

    def add(self) -> None:
        self._application.add_handler(self._handler, self._group)

    async def remove(self) -> None:
        """Take no more updates, give running requests time to finish, and decline the rest."""
        if self._group in self._application.handlers:
            self._application.remove_handler(self._handler, self._group)
        await self._answering.finish()
        await self._answering.decline()

    async def _on_update(self, update: Update, _: object) -> None:
        if update.update_id in self._seen_updates:
            return
        self._seen_updates[update.update_id] = True
        try:
            self._route(update)
        except Exception as error:
            # Error handlers tend to log the whole update.
            log_failure(log, "A Telegram update failed", error)

    def _route(self, update: Update) -> None:
        if update.message and filters.StatusUpdate.ALL.check_update(update):
            self._on_notice(update.message)
        elif update.message:
            self._on_message(update.message)
        elif update.edited_message:
            self._bot.on_edit(incoming.to_message(update.edited_message))
        elif update.callback_query:
            self._on_press(update.callback_query)
        elif update.message_reaction:
            self._on_reaction(update.message_reaction)
        elif update.my_chat_member:
            self._on_membership(update.my_chat_member)

    def _on_notice(self, notice: telegram.Message) -> None:
        chat = incoming.to_chat(notice.chat)
        if notice.migrate_to_chat_id:
            self._bot.on_chat_moved(chat, incoming.group_with_id(notice.migrate_to_chat_id))
        elif notice.migrate_from_chat_id:
            self._bot.on_chat_moved(incoming.group_with_id(notice.migrate_from_chat_id), chat)

    def _on_message(self, raw: telegram.Message) -> None:
        message = incoming.to_message(raw)
        # A forwarded "/optin" is someone else's words.
        parsed = (
            None if raw.forward_origin else commands.parse(message.text, self._sender.api.username, self._bot.renamed)
        )
        is_command = parsed is not None or message in self._albums
        if is_command:
            self._albums.add(message)
        self._bot.on_message(message, self._sender, is_command=is_command)
        if parsed:
            is_anonymous_admin = incoming.is_from_anonymous_admin(raw)
            responder = MessageResponder(
                self._sender, message.place, raw.id, message.author, is_anonymous_admin=is_anonymous_admin
            )
            command = incoming.to_command(raw, *parsed)
            self._answering.start(self._run_command(message, command, responder))

    async def _run_command(self, message: Message, command: Command, responder: Responder) -> None:
        await self._albums.wait_for_rest(message)
        await self._bot.on_command(command, responder)

    def _on_press(self, query: telegram.CallbackQuery) -> None:
        # A host's callback data may be any object.
        if not (query.message and isinstance(query.data, str) and query.data.startswith(ACTION_PREFIX)):
            return
        chat, message_id = incoming.to_chat(query.message.chat), query.message.message_id
        if isinstance(query.message, telegram.Message):
            place = incoming.to_place(query.message)
        else:
            place = self._bot.place_of(chat, str(message_id)) or Place(chat)
        press = incoming.to_press(query, query.data, query.message, place)
        responder = PressResponder(self._sender, place, message_id, press.author, query)
        self._answering.start(self._bot.on_press(press, responder))

    def _on_reaction(self, change: telegram.MessageReactionUpdated) -> None:
        if place := self._bot.place_of(incoming.to_chat(change.chat), str(change.message_id)):
            for reaction in incoming.to_reactions(change, place):
                self._bot.on_reaction(reaction, self._sender)

    def _on_membership(self, change: telegram.ChatMemberUpdated) -> None:
        chat = incoming.to_chat(change.chat)
        if not incoming.is_present(change.new_chat_member):
            self._bot.on_removed(chat)
        elif not incoming.is_present(change.old_chat_member) and change.chat.type != ChatType.CHANNEL:
            self._bot.on_joined(Place(chat), self._sender)
