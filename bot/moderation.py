"""Removing and reporting replies, and telling the admins what needs them."""

import logging

from cachetools import TTLCache

from deadpan.bot.events import Button, Chat, Link, Message, Outbox, Place, Press, Rank, Reply, Responder, Undelivered
from deadpan.bot.store import DAY, Store
from deadpan.inference.types import Refusal

log = logging.getLogger(__name__)
REMINDER_SECONDS = 30 * DAY
REPORTED = "Thank you. I'm passing that on to the moderators."
HOW_TO_REMOVE = "A moderator can press Remove under it."


def controls(store: Store, post: Message, token: str = "") -> list[Button]:
    """For a reply about `post`. They carry all that they need, so they outlast a restart."""
    remove = Button("Remove", f"remove:{store.seal(post.place.chat, post.author)}:{token}")
    return [remove] if post.place.chat.is_private else [remove, Button("Report", f"report:{token}")]


class Moderation:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._reported: TTLCache[tuple[Place, str], bool] = TTLCache(10_000, DAY)
        self._left: TTLCache[Chat, bool] = TTLCache(10_000, 3600)

    async def check_removal(self, press: Press, seal: str, responder: Responder) -> None:
        is_poster = press.is_offered and seal == self._store.seal(press.place.chat, press.author)
        if not is_poster and await responder.rank() < Rank.MODERATOR:
            raise Refusal("Only the person that it's about, or a moderator, can remove that. You can report it.")

    async def report(self, press: Press, responder: Responder) -> None:
        place, reported = press.place, press.message
        if (place, reported.id) in self._reported:
            raise Refusal("That has been reported already. Thank you.")
        self._reported[place, reported.id] = True
        try:
            # First, because finding a moderator can take longer than a press may wait.
            await responder.send(Reply(REPORTED, private=True))
            # A link and no quote: the reply may be a spoiler, or in a channel that not every moderator may see.
            report = Reply(
                f"{press.author.name} reported a reply. {HOW_TO_REMOVE}", links=[Link("The reply", reported)]
            )
            if not await self._tell_admins(place, report, responder.outbox):
                await responder.outbox.reply_quietly(reported, Reply(f"A member reported this. {HOW_TO_REMOVE}"))
        except Undelivered:
            self._reported.pop((place, reported.id), None)
            raise Refusal("I couldn't reach a moderator after all. Please tell one yourself.") from None
        self._store.count(place.chat, "reports")

    async def note_failure(self, place: Place, failure: Undelivered, outbox: Outbox) -> None:
        chat, notice = place.chat, f"needs {failure.needs} in {place.home_channel}"
        if chat in self._left:  # Its rows were deleted, and must not come back.
            return
        self._store.count(chat, "undelivered")
        if not failure.needs or chat.is_private or self._store.is_marked(chat, notice):
            return
        self._store.mark(chat, notice, DAY)  # If no admin can be reached, try again tomorrow.
        log.warning("In %s the bot needs %s.", f"{chat.name} {place.channel}".strip(), failure.needs)
        if await self._tell_admins(place, Reply(f"I couldn't do my job, because I need {failure.needs}."), outbox):
            self._store.mark(chat, notice, REMINDER_SECONDS)

    def note_membership(self, chat: Chat, is_member: bool) -> None:
        if is_member:
            self._left.pop(chat, None)
        else:
            self._left[chat] = True

    async def _tell_admins(self, place: Place, reply: Reply, outbox: Outbox) -> bool:
        return await outbox.tell_admins(place, reply, self._store.settings(place).report_channel)
