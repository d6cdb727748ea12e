"""Writes the bot's answers, asked for or not, into the transcript."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from deadpan.adapters.page.people import ADMIN, DEADPAN
from deadpan.adapters.page.transcript import Entry, Transcript, new_id
from deadpan.adapters.page.translate import first_file_id, to_message
from deadpan.bot.core import Bot
from deadpan.bot.events import Command, Message, Person, Place, Press, Rank, Reply

FLAG = "🏆"


class PageOutbox:
    def __init__(self, bot: Bot, transcript: Transcript) -> None:
        self._bot, self.transcript = bot, transcript

    async def post(self, place: Place, reply: Reply) -> None:
        self.deliver(Entry(DEADPAN), reply)

    async def reply_quietly(self, message: Message, reply: Reply) -> None:
        self.deliver(Entry(DEADPAN), replace(reply, about=message))

    async def tell_admins(self, place: Place, reply: Reply, channel: str) -> bool:
        self.deliver(Entry(DEADPAN, asker=ADMIN), replace(reply, private=True))
        return True

    async def flag(self, message: Message) -> None:
        if entry := self.transcript.get(message.id):
            entry.reactions[FLAG] = [DEADPAN]
            self.transcript.changed(entry)

    def deliver(self, entry: Entry, reply: Reply, *, is_shown: bool = False) -> None:
        entry.text, entry.buttons = reply.text, reply.buttons
        entry.links = [(link.label, link.message.id) for link in reply.links]
        entry.only_for = entry.asker if reply.private else None
        if reply.about:
            entry.reply_to, entry.about_picture = reply.about.id, first_file_id(reply.about)
        if reply.card:
            entry.files, entry.card_alt_text = {new_id(): reply.card.jpeg}, reply.card.alt_text
        if is_shown:
            self.transcript.changed(entry)
            self.transcript.trim()
        else:
            self.transcript.add(entry)
        if not reply.private and self.transcript.get(entry.id):
            self._bot.on_message(to_message(self.transcript, entry), self)


class _Responder:
    def __init__(self, outbox: PageOutbox, asker: Person, entry: Entry) -> None:
        self.outbox, self._asker, self._entry = outbox, asker, entry

    async def rank(self) -> Rank:
        return Rank.ADMIN if self._asker == ADMIN else Rank.MEMBER

    async def remove(self) -> None:
        self.outbox.transcript.remove(self._entry)

    async def edit(self, reply: Reply) -> None:
        self.outbox.deliver(self._entry, reply, is_shown=True)

    async def history(self) -> None:
        """The bot has seen every message as it came."""


class CommandResponder(_Responder):
    """Shows a thinking entry, which the answer then fills."""

    def __init__(self, outbox: PageOutbox, command: Command) -> None:
        entry = Entry(DEADPAN, asker=command.author, command=command.name, argument=command.argument)
        super().__init__(outbox, command.author, entry)

    @asynccontextmanager
    async def working(self) -> AsyncIterator[None]:
        # It lasts until `send`, or the entry would show for a moment with nothing in it.
        self._entry.jobs_running = 1
        self.outbox.transcript.add(self._entry)
        yield

    async def send(self, reply: Reply) -> None:
        is_shown, self._entry.jobs_running = bool(self._entry.jobs_running), 0
        self.outbox.deliver(self._entry, reply, is_shown=is_shown)


class PressResponder(_Responder):
    """Shows the thinking state on the entry whose button was pressed."""

    def __init__(self, outbox: PageOutbox, press: Press, entry: Entry) -> None:
        super().__init__(outbox, press.author, entry)
        self._is_working = False

    @asynccontextmanager
    async def working(self) -> AsyncIterator[None]:
        self._is_working = True
        self._entry.jobs_running += 1
        self.outbox.transcript.changed(self._entry)
        yield

    async def send(self, reply: Reply) -> None:
        self._entry.jobs_running -= self._is_working
        self.outbox.transcript.changed(self._entry)
        self.outbox.deliver(Entry(DEADPAN, asker=self._asker), reply)

    async def edit(self, reply: Reply) -> None:
        self._entry.jobs_running -= self._is_working
        await super().edit(reply)
