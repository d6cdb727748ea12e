"""The one object that adapters talk to."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Self

from cachetools import TTLCache

from deadpan.bot.automatic import Automatic
from deadpan.bot.commands import rename_in
from deadpan.bot.config import BotSettings
from deadpan.bot.desk import Desk
from deadpan.bot.downloads import Downloads
from deadpan.bot.events import (
    Chat,
    Command,
    Message,
    Outbox,
    Person,
    Place,
    Press,
    Reaction,
    Reply,
    Responder,
    Undelivered,
)
from deadpan.bot.fame import Fame
from deadpan.bot.funniest import Funniest
from deadpan.bot.gate import Gate
from deadpan.bot.hashtags import Hashtags
from deadpan.bot.laughter import is_laughing_emoji
from deadpan.bot.memory import Memory, gap_for
from deadpan.bot.moderation import Moderation
from deadpan.bot.picture_commands import PictureCommands
from deadpan.bot.store import DAY, Store
from deadpan.inference.errors import log_failure
from deadpan.inference.laughter import has_laugh
from deadpan.inference.service import STOPPING
from deadpan.inference.types import Inference, Refusal

log = logging.getLogger(__name__)
SWEEP_SECONDS = 60
REMEMBERED_REQUESTS = 2000  # A platform repeats only its latest updates.


class Bot:
    """Use it as an async context manager. Only `on_command` and `on_press` take time.

    Those two always answer: if they are cancelled, by saying that the bot is shutting down.
    """

    def __init__(self, settings: BotSettings, store: Store, inference: Inference) -> None:
        self.renamed = settings.renamed
        self._store = store
        self._memory, self._gate, self._moderation = Memory(settings), Gate(settings, store), Moderation(store)
        downloads = Downloads()
        hashtags, funniest = Hashtags(store, downloads, inference), Funniest(store, self._memory, inference)
        self._fame = Fame(store, self._memory)
        self._pictures = PictureCommands(settings, store, self._memory, inference, downloads, hashtags)
        self._automatic = Automatic(settings, store, self._memory, inference, hashtags, self._moderation)
        self._desk = Desk(
            settings, store, self._gate, self._pictures, funniest, self._fame, self._moderation, self._forget_member
        )
        self._seen: TTLCache[tuple[Place, str], bool] = TTLCache(REMEMBERED_REQUESTS, DAY)

    async def __aenter__(self) -> Self:
        self._sweeper = asyncio.create_task(self._sweep_forever())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._sweeper.cancel()
        await self._automatic.close()

    def on_message(self, message: Message, outbox: Outbox, *, is_command: bool = False) -> None:
        """Take note of any new message, the bot's own and commands included. Call it before `on_command`."""
        if not self._gate.serves(message.place.chat) or message.id in self._memory.room(message.place).messages:
            return
        if self._remember(replace(message, text="") if is_command else message, is_command) and not is_command:
            if message.pictures:
                self._automatic.consider_tags(message, outbox)
            if has_laugh(message.text):
                self._fame.recount(message.place)
            self._automatic.consider_flag(message.place, outbox)

    def on_edit(self, message: Message) -> None:
        """An edit changes what is remembered, and never runs a command again."""
        kept = self._memory.find(message.place, message.id)
        if kept and not kept.author.is_bot and self._may_read(message):
            self._memory.keep(message)
            picture_posts = self._memory.room(message.place).picture_posts
            if picture_posts.get(message.id) and message.pictures:
                self._memory.keep_picture_post(message)
            else:
                picture_posts.pop(message.id, None)

    def on_delete(self, place: Place, message_ids: Collection[str]) -> None:
        self._forget(place.chat, lambda message: message.place == place and message.id in message_ids)
        self._store.drop_fame(place, message_ids)

    def on_reaction(self, reaction: Reaction, outbox: Outbox) -> None:
        if reaction.person.is_bot or not is_laughing_emoji(reaction.emoji):
            return
        message = self._memory.find(reaction.place, reaction.message_id)
        if message and self._store.may_read(reaction.place.chat, reaction.person):
            self._memory.note_laugh(reaction)
            # The message's place, because a reaction's may not name the channel that a thread inherits from.
            self._fame.recount(message.place)
            self._automatic.consider_flag(message.place, outbox)

    def place_of(self, chat: Chat, message_id: str) -> Place | None:
        """Where a remembered message is, for platforms whose reactions do not name the topic."""
        return self._memory.place_of(chat, message_id)

    def on_joined(self, place: Place, outbox: Outbox) -> None:
        """`place` is where a greeting belongs. A repeated call greets nobody."""
        self._moderation.note_membership(place.chat, is_member=True)
        if self._gate.serves(place.chat):
            self._automatic.consider_introduction(place, outbox)

    def on_chat_moved(self, old: Chat, new: Chat) -> None:
        self._store.move_chat(old, new)
        self._gate.note_move(old, new)
        self._automatic.note_introduced(new)
        self._forget(old, lambda _: True)

    def on_removed(self, chat: Chat) -> None:
        self._moderation.note_membership(chat, is_member=False)
        self._automatic.cancel_introduction(chat)
        self._store.delete_chat(chat)
        self._forget(chat, lambda _: True)

    def on_roster(self, account: str, chats: Collection[Chat]) -> None:
        """Every group that a bot account is in, which shows who removed it while it was offline."""
        self._store.save_roster(account, chats)

    async def on_command(self, command: Command, responder: Responder) -> None:
        await self._respond(command, responder, partial(self._desk.command, command), responder.send)

    async def on_press(self, press: Press, responder: Responder) -> None:
        action, _, detail = press.action.partition(":")

        async def show(reply: Reply) -> None:
            is_panel = action == "set" and bool(reply.buttons)
            if reply.private and not is_panel:
                await responder.send(reply)
                return
            try:
                await responder.edit(reply)
            except Undelivered as failure:
                if action == "card":
                    self._pictures.card_not_shown(detail)
                with suppress(Undelivered):
                    await responder.send(Reply(str(failure), private=True))
                raise

        await self._respond(press, responder, partial(self._desk.press, press), show)

    async def _respond(
        self,
        request: Command | Press,
        responder: Responder,
        answer: Callable[[Responder], Awaitable[Reply | None]],
        show: Callable[[Reply], Awaitable[None]],
    ) -> None:
        if (request.place, request.id) in self._seen:
            return
        self._seen[request.place, request.id] = True
        try:
            reply = await answer(responder)
        except Refusal as refusal:
            reply = Reply(str(refusal), private=True)
        except asyncio.CancelledError:
            with suppress(Undelivered):
                await responder.send(Reply(STOPPING, private=True))
            raise
        except Exception as error:
            log_failure(log, "A request failed", error)
            reply = Reply("Something went wrong on my side. Try again in a moment.", private=True)
        try:
            if reply:
                await show(replace(reply, text=rename_in(reply.text, self.renamed)))
        except Undelivered as failure:
            if self._gate.serves(request.place.chat):
                await self._moderation.note_failure(request.place, failure, responder.outbox)

    def _may_read(self, message: Message) -> bool:
        return self._store.may_read(message.place.chat, message.author)

    def _remember(self, message: Message, is_command: bool) -> bool:
        """Keep as much as the author allows. Return whether that is a person's whole message."""
        readable = self._may_read(message)
        is_conversation = readable and not message.author.is_bot
        self._memory.keep(message if is_conversation and not is_command else gap_for(message))
        if message.pictures and self._store.consent(message.place.chat, message.author) is False:
            # Otherwise a bare command would pick an older picture that nobody meant.
            self._memory.room(message.place).picture_posts.clear()
        elif message.pictures:
            self._memory.keep_picture_post(message if readable else replace(message, text=""))
        return is_conversation

    def _forget_member(self, chat: Chat, person: Person) -> None:
        self._forget(chat, lambda message: message.author.id == person.id)
        self._memory.forget_laughs(chat, person)
        self._store.forget_member(chat, person)

    def _forget(self, chat: Chat, matches: Callable[[Message], bool]) -> None:
        self._memory.forget(chat, matches)
        self._pictures.forget(lambda message: message.place.chat == chat and matches(message))

    async def _sweep_forever(self) -> None:
        while True:
            for part in (self._memory, self._pictures, self._gate, self._store):
                try:
                    part.sweep()
                except Exception as error:  # A full disk today must not end the forgetting for good.
                    log_failure(log, "Clearing out old data failed", error)
            await asyncio.sleep(SWEEP_SECONDS)
