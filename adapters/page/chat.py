"""Carries out what people do on the page, and tells the bot."""

from collections.abc import Sequence

from deadpan.adapters.answering import Answering
from deadpan.adapters.page.actions import Action, Delete, Edit, Post, PressButton, React
from deadpan.adapters.page.people import ADMIN, PLACE
from deadpan.adapters.page.responder import CommandResponder, PageOutbox, PressResponder
from deadpan.adapters.page.transcript import Entry, Transcript, new_id
from deadpan.adapters.page.translate import to_message
from deadpan.bot import commands
from deadpan.bot.core import Bot
from deadpan.bot.events import Command, Press, Reaction
from deadpan.inference.types import Refusal

EMPTY = "A message needs some text or a picture."
GONE = "That message is gone."


class GroupChat:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self.transcript = Transcript(on_removed=lambda entry_id: bot.on_delete(PLACE, [entry_id]))
        self._outbox = PageOutbox(bot, self.transcript)
        self._answering = Answering()

    def post(self, post: Post, files: Sequence[bytes]) -> None:
        if not (post.text or files):
            raise Refusal(EMPTY)
        replied_to = self.transcript.get(post.reply_to)
        if post.reply_to and not replied_to:
            raise Refusal(GONE)
        pointed_at = to_message(self.transcript, replied_to, post.picture) if replied_to else None
        # The page's own buttons and list send the usual names.
        parsed = commands.parse(post.text, "deadpan", self._bot.renamed) or commands.parse(post.text, "deadpan")
        message = None
        # As with Discord's slash commands, a bare command shows only as the heading of its answer.
        if files or not parsed:
            entry = Entry(post.person, post.text, {new_id(): data for data in files}, reply_to=post.reply_to)
            self.transcript.add(entry)
            message = to_message(self.transcript, entry)
            self._bot.on_message(message, self._outbox, is_command=parsed is not None)
        if parsed:
            command = Command(new_id(), PLACE, post.person, *parsed, own_post=message, pointed_at=pointed_at)
            self._answering.start(self._bot.on_command(command, CommandResponder(self._outbox, command)))

    def act(self, action: Action) -> None:
        entry = self.transcript.get(action.entry)
        if entry is None or entry.only_for not in (None, action.person):
            raise Refusal(GONE)
        match action:
            case Edit():
                self._edit(entry, action)
            case Delete():
                self._delete(entry, action)
            case React():
                self._react(entry, action)
            case PressButton():
                press = Press(new_id(), action.person, action.action, to_message(self.transcript, entry))
                self._answering.start(self._bot.on_press(press, PressResponder(self._outbox, press, entry)))

    async def close(self) -> None:
        await self._answering.decline()

    def _edit(self, entry: Entry, edit: Edit) -> None:
        if entry.author != edit.person:
            raise Refusal("You can edit only your own messages.")
        if not (edit.text or entry.files):
            raise Refusal(EMPTY)
        if edit.text != entry.text:
            entry.text, entry.edited = edit.text, True
            self.transcript.changed(entry)
            self._bot.on_edit(to_message(self.transcript, entry))

    def _delete(self, entry: Entry, delete: Delete) -> None:
        if delete.person not in (entry.author, entry.only_for, ADMIN):
            raise Refusal("Only the admin can delete other people's messages.")
        self.transcript.remove(entry)

    def _react(self, entry: Entry, react: React) -> None:
        others = [person for person in entry.reactions.get(react.emoji, []) if person != react.person]
        entry.reactions[react.emoji] = [*others, react.person] if react.added else others
        self.transcript.changed(entry)
        self._bot.on_reaction(Reaction(PLACE, entry.id, react.person, react.emoji, react.added), self._outbox)
