"""Who may ask for what, where, and how often."""

import math
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from cachetools import TTLCache

from deadpan.bot.chat_settings import FEATURES
from deadpan.bot.config import PLATFORMS, BotSettings
from deadpan.bot.events import Chat, Person, Place, Rank, Responder
from deadpan.bot.phrases import plural
from deadpan.bot.store import DAY, Store
from deadpan.inference.types import Refusal

MAX_MEMBERS = 50_000
Times = TTLCache[tuple[Chat, str | None], deque[float]]


def _refuse_for(seconds: float, reason: str) -> None:
    if seconds > 0:
        unit, name = (3600, "hour") if seconds > 5400 else (60, "minute") if seconds > 90 else (1, "second")
        raise Refusal(f"{reason} Try again in {plural(math.ceil(seconds / unit), name)}.")


class Gate:
    def __init__(self, settings: BotSettings, store: Store) -> None:
        self._settings, self._store = settings, store
        self._attempts: Times = TTLCache(MAX_MEMBERS, 60)
        self._granted: Times = TTLCache(MAX_MEMBERS, DAY)

    def serves(self, chat: Chat) -> bool:
        allowed = self._settings.allowed_chats
        if not allowed or chat.platform not in PLATFORMS or chat.name in allowed:
            return True
        return any(self._store.is_marked(chat, f"was {name}") for name in allowed)

    def note_move(self, old: Chat, new: Chat) -> None:
        """An upgrade changes a group's id, and the operator's list still has the old one."""
        self._store.mark(new, f"was {old.name}")

    def check_chat(self, chat: Chat) -> None:
        if not self.serves(chat):
            raise Refusal(f'I don\'t work in this chat. Whoever runs me can add "{chat.name}" to my allowed chats.')

    def check_feature(self, place: Place, feature: str) -> None:
        if not getattr(self._store.settings(place), feature):
            raise Refusal(f"The admins have turned {FEATURES[feature].label.lower()} off here.")

    async def admit(self, place: Place, person: Person, feature: str, responder: Responder) -> None:
        self.pace(place.chat, person)
        self.check_feature(place, feature)
        if self._store.is_blocked(place.chat, person):
            raise Refusal("The moderators have blocked you from asking me here.")
        settings = self._store.settings(place)
        is_left_out = settings.moderators_only or (settings.roles and person.roles.isdisjoint(settings.roles))
        if is_left_out and await responder.rank() < Rank.MODERATOR:
            raise Refusal(f"Only {'moderators' if settings.moderators_only else 'certain roles'} may ask me here.")

    def pace(self, chat: Chat, person: Person) -> None:
        """The operator's limit, which no admin can lift."""
        times = self._attempts.get((chat, person.id)) or deque(maxlen=self._settings.requests_per_minute)
        if len(times) == times.maxlen:
            _refuse_for(times[0] + 60 - time.monotonic(), "That's a lot at once.")
        times.append(time.monotonic())
        self._attempts[chat, person.id] = times

    @contextmanager
    def metered(self, place: Place, person: Person) -> Iterator[None]:
        """The admins' cooldown and quota. A request that ends without an answer is not counted."""
        settings, now = self._store.settings(place), time.monotonic()
        times = self._granted.get((place.chat, person.id)) or deque()
        while times and times[0] < now - DAY:
            times.popleft()
        if 0 < settings.quota <= len(times):
            _refuse_for(times[-settings.quota] + DAY - now, f"You've had your {settings.quota} for the day.")
        if times:
            _refuse_for(times[-1] + settings.cooldown - now, "There's a cooldown here.")
        times.append(now)
        if settings.cooldown or settings.quota:
            self._granted[place.chat, person.id] = times
        try:
            yield
        except Exception:
            times.remove(now)
            raise

    def sweep(self) -> None:
        self._attempts.expire()
        self._granted.expire()
