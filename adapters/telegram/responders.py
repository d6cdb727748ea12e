"""Answers one command or one button press."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import telegram
from telegram.constants import ChatAction, ChatMemberStatus
from telegram.error import BadRequest, Forbidden, RetryAfter, TelegramError

from deadpan.adapters.telegram.rendering import render_pop_up
from deadpan.adapters.telegram.retry import patiently, seconds_to_wait
from deadpan.adapters.telegram.sender import Sender, topic_id
from deadpan.bot.events import Person, Place, Rank, Reply
from deadpan.inference.types import Refusal

TYPING_RENEWAL_SECONDS = 4  # Telegram shows it for five.
# A query takes one answer. Holding it back briefly lets an instant refusal be a pop-up.
POP_UP_GRACE_SECONDS = 0.3


class MessageResponder:
    """Answers under the message with the given id."""

    def __init__(
        self, sender: Sender, place: Place, message_id: int, asker: Person, *, is_anonymous_admin: bool = False
    ) -> None:
        self.outbox, self._place, self._message_id, self._asker = sender, place, message_id, asker
        self._chat_id = int(place.chat.id)
        self._is_anonymous_admin = is_anonymous_admin

    @asynccontextmanager
    async def working(self) -> AsyncIterator[None]:
        typing = asyncio.create_task(self._keep_typing())
        try:
            yield
        finally:
            typing.cancel()

    async def rank(self) -> Rank:
        if self._is_anonymous_admin or self._place.chat.is_private:
            return Rank.ADMIN
        if self._asker.id is None:
            return Rank.MEMBER
        user_id = int(self._asker.id)
        try:
            member = await patiently(lambda: self.outbox.api.get_chat_member(self._chat_id, user_id))
        except TelegramError:
            raise Refusal("Telegram won't tell me who the admins are. Make me an admin, then try again.") from None
        return Rank.ADMIN if member.status in (ChatMemberStatus.OWNER, ChatMemberStatus.ADMINISTRATOR) else Rank.MEMBER

    async def send(self, reply: Reply) -> None:
        await self.outbox.send(self._place, reply, self._message_id)

    async def edit(self, reply: Reply) -> None:
        await self.outbox.edit(self._place, reply, self._message_id)

    async def remove(self) -> None:
        await self.outbox.remove(self._place, self._message_id)

    async def history(self) -> None:
        return None

    async def _keep_typing(self) -> None:
        while True:
            try:
                await self.outbox.api.send_chat_action(self._chat_id, ChatAction.TYPING, topic_id(self._place))
            except RetryAfter as error:
                await asyncio.sleep(seconds_to_wait(error))
                continue
            except (BadRequest, Forbidden):
                return
            except TelegramError:
                pass
            await asyncio.sleep(TYPING_RENEWAL_SECONDS)


class PressResponder(MessageResponder):
    """The button shows a spinner until its query is answered."""

    def __init__(
        self, sender: Sender, place: Place, message_id: int, asker: Person, query: telegram.CallbackQuery
    ) -> None:
        super().__init__(sender, place, message_id, asker)
        self._unanswered: telegram.CallbackQuery | None = query

    @asynccontextmanager
    async def working(self) -> AsyncIterator[None]:
        acknowledging = asyncio.create_task(self._acknowledge_soon())
        try:
            async with super().working():
                yield
        finally:
            if self._unanswered:
                acknowledging.cancel()
            else:
                await acknowledging

    async def send(self, reply: Reply) -> None:
        pop_up = render_pop_up(reply) if reply.private else None
        if not (await self._answer_query(pop_up) and pop_up):
            await super().send(reply)

    async def edit(self, reply: Reply) -> None:
        await asyncio.gather(self._answer_query(), super().edit(reply))

    async def remove(self) -> None:
        await super().remove()
        await self._answer_query()

    async def _acknowledge_soon(self) -> None:
        await asyncio.sleep(POP_UP_GRACE_SECONDS)
        await self._answer_query()

    async def _answer_query(self, pop_up: str | None = None) -> bool:
        """Return whether this call answered it. Telegram refuses a query that has waited too long."""
        query, self._unanswered = self._unanswered, None
        if query is None:
            return False
        try:
            return await patiently(lambda: query.answer(pop_up, show_alert=pop_up is not None))
        except TelegramError:
            return False
