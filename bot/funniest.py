"""`/funniest`."""

from deadpan.bot.events import Command, Link, Message, Place, Reply, Responder
from deadpan.bot.memory import Memory, gap_for
from deadpan.bot.moderation import controls
from deadpan.bot.panels import OPT_IN
from deadpan.bot.phrases import plural
from deadpan.bot.ranking import can_win, rank, split_conversations
from deadpan.bot.store import Store
from deadpan.inference.types import Inference

SHOWN = 3


class Funniest:
    def __init__(self, store: Store, memory: Memory, inference: Inference) -> None:
        self._store, self._memory, self._inference = store, memory, inference

    async def answer(self, command: Command, responder: Responder) -> Reply:
        self._store.count(command.place.chat, "funniest")
        messages = await self._conversation(command.place, responder)
        ranking = await rank(messages, self._inference)
        self._memory.keep_encodings(messages, ranking.encodings)
        ranked = plural(ranking.ranked_count, "message")
        if not ranking.ranked_count:
            text = "I have 0 recent messages to rank here."
        elif not ranking.funny:
            text = f"I ranked {ranked}, and nothing was funny."
        else:
            text = f"I ranked {ranked}. The funniest:"
        asks_consent = command.place.chat.asks_consent
        if asks_consent:
            text = f"I read only people who opted in. {text}"
        # Someone may have opted out while the model was reading.
        best = [messages[index] for index in ranking.funny[:SHOWN]]
        best = [message for message in best if self._store.may_read(command.place.chat, message.author)]
        return Reply(
            text,
            links=[Link(f"{place}. {message.author.name}", message) for place, message in enumerate(best, 1)],
            about=best[0] if best else None,
            buttons=([OPT_IN] if asks_consent else []) + (controls(self._store, best[0]) if best else []),
        )

    async def _conversation(self, place: Place, responder: Responder) -> list[Message]:
        history = await responder.history()
        messages = self._memory.messages(place)
        if history is not None:
            # A fetched count includes laughing at oneself; the reactions seen live do not.
            seen = {message.id: message for message in messages}
            messages = [seen.get(message.id, message) for message in history]
        messages = [
            message if self._store.may_read(place.chat, message.author) else gap_for(message) for message in messages
        ]
        if place.is_thread:
            return messages
        talks = [talk for talk in split_conversations(messages) if any(map(can_win, talk))]
        return talks[-1] if talks else []
