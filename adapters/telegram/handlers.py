"""Routes an Application's updates to the bot. It touches nothing else of a host's, its logging included."""

import asyncio
import logging
import re
from collections.abc import Coroutine, Mapping
from contextlib import suppress
from typing import Any

import telegram
from cachetools import TTLCache
from telegram import Update
from telegram.constants import ChatMemberStatus
from telegram.ext import Application, TypeHandler, filters

from deadpan.adapters.telegram import incoming
from deadpan.adapters.telegram.albums import CommandAlbums
from deadpan.adapters.telegram.rendering import ACTION_PREFIX
from deadpan.adapters.telegram.responders import MessageResponder, PressResponder
from deadpan.adapters.telegram.sender import Sender
from deadpan.bot import commands
from deadpan.bot.core import Bot
from deadpan.bot.events import Command, Message, Place, Press, Reply, Responder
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
FINISH_SECONDS = 5.0
DECLINE_SECONDS = 3.0
SHUTTING_DOWN = Reply("I'm shutting down and couldn't finish that. Ask again when I'm back.", private=True)


class Handlers:
    """`renamed` gives a command another name in chats, or with None leaves it to the host: `{"start": None}`."""

    def __init__(
        self,
        bot: Bot,
        application: AnyApplication,
        *,
        group: int = GROUP,
        renamed: Mapping[str, str | None] | None = None,
    ) -> None:
        self._bot, self._application, self._group = bot, application, group
        self._renamed = dict(renamed or {})
        self._original_names = {new.lower(): name for name, new in self._renamed.items() if new}
        self._sender = Sender(bot, application.bot)
        self._albums = CommandAlbums()
        self._seen_updates: TTLCache[int, bool] = TTLCache(10_000, 24 * 3600)
        self._running: dict[asyncio.Task[None], Responder] = {}
        # Blocking keeps the updates in order. The callback itself never waits.
        self._handler: TypeHandler[Update, Any, None] = TypeHandler(Update, self._on_update, block=True)

    def add(self) -> None:
        self._application.add_handler(self._handler, self._group)

    async def remove(self, finish_seconds: float = FINISH_SECONDS) -> None:
        """Take no more updates, give running requests time to finish, and decline the rest."""
        if self._group in self._application.handlers:
            self._application.remove_handler(self._handler, self._group)
        if self._running:
            await asyncio.wait(self._running, timeout=finish_seconds)
        unfinished = {task: responder for task, responder in self._running.items() if task.cancel()}
        with suppress(TimeoutError):
            async with asyncio.timeout(DECLINE_SECONDS):
                await asyncio.gather(*unfinished, return_exceptions=True)
                await asyncio.gather(*(responder.send(SHUTTING_DOWN) for responder in unfinished.values()))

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
        parsed = None if raw.forward_origin else self._parse(message.text)
        is_command = parsed is not None or message in self._albums
        if is_command:
            self._albums.add(message)
        self._bot.on_message(message, self._sender, is_command=is_command)
        if parsed:
            is_anonymous_admin = incoming.is_from_anonymous_admin(raw)
            responder = MessageResponder(
                self._sender, message.place, raw.id, message.author, is_anonymous_admin=is_anonymous_admin
            )
            self._start(self._run_command(message, incoming.to_command(raw, *parsed), responder), responder)

    def _parse(self, text: str) -> tuple[str, str] | None:
        if not (match := re.match(r"/(\w+)", text)):
            return None
        typed = match[1].lower()
        if typed in self._renamed and typed not in self._original_names:
            return None
        name = self._original_names.get(typed, typed)
        return commands.parse(f"/{name}{text[match.end() :]}", self._sender.api.username)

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
        press = Press(place, incoming.to_person(query.from_user), query.data.removeprefix(ACTION_PREFIX))
        responder = PressResponder(self._sender, place, message_id, press.author, query)
        self._start(self._bot.on_press(press, responder), responder)

    def _on_reaction(self, change: telegram.MessageReactionUpdated) -> None:
        if place := self._bot.place_of(incoming.to_chat(change.chat), str(change.message_id)):
            for reaction in incoming.to_reactions(change, place):
                self._bot.on_reaction(reaction, self._sender)

    def _on_membership(self, change: telegram.ChatMemberUpdated) -> None:
        member = change.new_chat_member
        left_while_restricted = isinstance(member, telegram.ChatMemberRestricted) and not member.is_member
        if left_while_restricted or member.status in (ChatMemberStatus.LEFT, ChatMemberStatus.BANNED):
            self._bot.on_removed(incoming.to_chat(change.chat))

    def _start(self, work: Coroutine[Any, Any, None], responder: Responder) -> None:
        task = asyncio.create_task(work)
        self._running[task] = responder
        task.add_done_callback(self._finish)

    def _finish(self, task: asyncio.Task[None]) -> None:
        del self._running[task]
        if not task.cancelled() and (error := task.exception()):
            log_failure(log, "A Telegram request failed", error)
