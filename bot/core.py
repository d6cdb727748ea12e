"""The one object that adapters talk to."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace
from typing import Self

from cachetools import TTLCache

from deadpan.bot import panels
from deadpan.bot.automatic import Automatic
from deadpan.bot.config import BotSettings
from deadpan.bot.events import Chat, Command, Message, Outbox, Person, Place, Press, Reaction, Reply, Responder
from deadpan.bot.funniest import Funniest
from deadpan.bot.laughter import is_laughing_emoji
from deadpan.bot.memory import Memory, gap_for
from deadpan.bot.picture_commands import EXPIRED, PictureCommands
from deadpan.bot.store import Store
from deadpan.inference.errors import log_failure
from deadpan.inference.types import Inference, Refusal

log = logging.getLogger(__name__)
SWEEP_SECONDS = 60


class Bot:
    """Use it as an async context manager. Only `on_command` and `on_press` take time; they always answer."""

    def __init__(self, settings: BotSettings, store: Store, inference: Inference) -> None:
        self._settings, self._store = settings, store
        self._memory = Memory(settings)
        self._pictures = PictureCommands(settings, store, self._memory, inference)
        self._funniest = Funniest(store, self._memory, inference)
        self._automatic = Automatic(settings, store, self._memory, inference)
        self._seen_commands: TTLCache[tuple[Place, str], bool] = TTLCache(10_000, 24 * 3600)
        self._request_times: TTLCache[tuple[Chat, str | None], deque[float]] = TTLCache(10_000, 60)

    async def __aenter__(self) -> Self:
        self._sweeper = asyncio.create_task(self._sweep_forever())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._sweeper.cancel()
        await self._automatic.close()

    def on_message(self, message: Message, outbox: Outbox, *, is_command: bool = False) -> None:
        """Take note of any new message, the bot's own and commands included. Call it before `on_command`."""
        room = self._memory.room(message.place)
        if message.id in room.messages:
            return
        if self._remember(replace(message, text="") if is_command else message, is_command) and not is_command:
            if message.pictures:
                self._automatic.consider_tags(message, outbox)
            self._automatic.consider_flag(message.place, outbox)

    def on_edit(self, message: Message) -> None:
        """An edit changes what is remembered, and never runs a command again."""
        room = self._memory.room(message.place)
        if message.id in room.messages and self._may_read(message) and not room.messages[message.id].author.is_bot:
            self._memory.keep(message)
            if room.picture_posts.get(message.id) and message.pictures:
                self._memory.keep_picture_post(message)
            else:
                room.picture_posts.pop(message.id, None)

    def on_delete(self, place: Place, message_ids: Collection[str]) -> None:
        self._forget(place.chat, lambda message: message.place == place and message.id in message_ids)

    def on_reaction(self, reaction: Reaction, outbox: Outbox) -> None:
        person = reaction.person
        if (
            is_laughing_emoji(reaction.emoji)
            and not person.is_bot
            and self._store.may_read(reaction.place.chat, person)
        ):
            self._memory.note_laugh(reaction)
            self._automatic.consider_flag(reaction.place, outbox)

    def place_of(self, chat: Chat, message_id: str) -> Place | None:
        """Where a remembered message is, for platforms whose reactions do not name the topic."""
        return self._memory.place_of(chat, message_id)

    def on_chat_moved(self, old: Chat, new: Chat) -> None:
        self._store.move_chat(old, new)
        self._forget(old, lambda _: True)

    def on_removed(self, chat: Chat) -> None:
        self._store.delete_chat(chat)
        self._forget(chat, lambda _: True)

    async def on_command(self, command: Command, responder: Responder) -> None:
        if (command.place, command.id) not in self._seen_commands:
            self._seen_commands[command.place, command.id] = True
            await responder.send(await self._or_reason(self._answer(command, responder)))

    async def on_press(self, press: Press, responder: Responder) -> None:
        reply = await self._or_reason(self._answer_press(press, responder))
        action, _, detail = press.action.partition(":")
        is_panel = action == "set" and bool(reply.buttons)
        try:
            await (responder.send(reply) if reply.private and not is_panel else responder.edit(reply))
        except Refusal as refusal:
            if action == "card":
                self._pictures.card_not_shown(detail)
            await responder.send(Reply(str(refusal), private=True))

    async def _or_reason(self, answer: Awaitable[Reply]) -> Reply:
        try:
            return await answer
        except Refusal as refusal:
            return Reply(str(refusal), private=True)
        except Exception as error:
            log_failure(log, "A request failed", error)
            return Reply("Something went wrong on my side. Try again in a moment.", private=True)

    async def _answer(self, command: Command, responder: Responder) -> Reply:
        chat = command.place.chat
        match command.name:
            case "roast" | "poem" | "tags":
                job = self._pictures.begin(command)
                self._charge(chat, command.author)
                if job.awaits_consent:
                    return self._pictures.ask_consent(job)
                async with responder.working():
                    return await self._pictures.run(job)
            case "funniest":
                self._charge(chat, command.author)
                async with responder.working():
                    return await self._funniest.answer(command, responder)
            case "optin" | "optout":
                return self._choose(chat, command.author, agreed=command.name == "optin")
            case "settings":
                await self._require_admin(responder)
                return panels.settings_panel(chat, self._store)
            case "privacy":
                return panels.privacy_panel(chat, self._settings)
        return panels.help_panel(chat)

    async def _answer_press(self, press: Press, responder: Responder) -> Reply:
        chat = press.place.chat
        action, _, detail = press.action.partition(":")
        match action:
            case "optin" | "optout":
                return self._choose(chat, press.author, agreed=action == "optin")
            case "set":
                await self._require_admin(responder)
                self._store.save_settings(chat, panels.apply_setting(self._store.settings(chat), detail))
                return panels.settings_panel(chat, self._store)
            case "another" | "allow":
                job = (self._pictures.accept if action == "allow" else self._pictures.resume)(press, detail)
                self._charge(chat, press.author)
                async with responder.working():
                    return await self._pictures.run(job)
            case "card":
                job = self._pictures.begin_card(press, detail)
                self._charge(chat, press.author)
                async with responder.working():
                    return await self._pictures.make_card(job)
        raise Refusal(EXPIRED)

    def _choose(self, chat: Chat, person: Person, agreed: bool) -> Reply:
        if person.id is None:
            raise Refusal("That choice is personal, so make it from your own account, not anonymously.")
        self._store.save_consent(chat, person, agreed)
        if agreed:
            return Reply(
                "You're in. My AI models may read your messages and pictures here until you /optout.", private=True
            )
        self._forget(chat, lambda message: message.author.id == person.id)
        return Reply(
            "You're out. I've dropped what I held of yours, and won't read you here unless you ask.", private=True
        )

    async def _require_admin(self, responder: Responder) -> None:
        if not await responder.is_admin():
            raise Refusal("Only an admin can change my settings.")

    def _charge(self, chat: Chat, person: Person) -> None:
        times = self._request_times.get((chat, person.id)) or deque(maxlen=self._settings.requests_per_minute)
        if len(times) == times.maxlen and (wait := times[0] + 60 - time.monotonic()) > 0:
            raise Refusal(f"That's a lot at once. Try again in {int(wait) + 1} seconds.")
        times.append(time.monotonic())
        self._request_times[chat, person.id] = times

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

    def _forget(self, chat: Chat, matches: Callable[[Message], bool]) -> None:
        self._memory.forget(chat, matches)
        self._pictures.forget(lambda message: message.place.chat == chat and matches(message))

    async def _sweep_forever(self) -> None:
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            self._memory.sweep()
            self._pictures.sweep()
