"""Mixed events and faults, through the real Discord and Telegram clients and the real queue. From the checkout:

python -m benchmarks.soak [--events N] [--chats N]

The platforms are the tests' fakes and the models are scripted. It fails unless every request is answered or refused
exactly once, and memory levels off as the bot's bounded caches fill.
"""

import argparse
import asyncio
import gc
import logging
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import AsyncExitStack, closing
from dataclasses import dataclass

import psutil

from deadpan.adapters.discord.client import connect as connect_discord
from deadpan.adapters.telegram.client import connect as connect_telegram
from deadpan.bot.config import BotSettings, TelegramSettings
from deadpan.bot.core import Bot
from deadpan.bot.events import Chat
from deadpan.bot.store import Store
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import Refusal
from tests.adapters.crowd import CountingDiscord, CountingTelegram, DiscordCrowd, TelegramCrowd
from tests.scripted import ScriptedInference, ScriptedService, until

MIX = {"say": 62, "post_picture": 5, "react": 14, "edit": 4, "delete": 3, "command": 9, "press": 2, "fault": 1}
ROUND = 50
MOST_WAITING = 20
SAMPLES = 10
FLAT = 0.03  # The most that memory may grow over the last three tenths of the run.


class ShakyInference(ScriptedInference):
    def __init__(self, chance: random.Random) -> None:
        super().__init__()
        self.chance, self.faults = chance, Counter()

    async def _take(self, request: object) -> None:
        [fault] = self.chance.choices(["", "model refuses", "model stuck", "model dies"], [960, 30, 3, 7])
        if fault:
            self.faults[fault] += 1
        await asyncio.sleep(60 if fault == "model stuck" else 0)
        if fault:
            raise Refusal("Not that one.") if fault == "model refuses" else EOFError


@dataclass
class Outcome:
    events: Counter[str]
    faults: Counter[str]
    asked: int
    missing: int
    extra: int
    problems: list[str]
    """Crashes in the log, and breaches of Discord's rules."""
    memory: list[tuple[float, int]]
    """Resident MiB and live objects, after each tenth of the run."""

    @property
    def growth(self) -> float:
        return max(last / before - 1 for before, last in zip(self.memory[-4], self.memory[-1], strict=True))


class Crashes(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.seen: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if not record.getMessage().startswith(("The model process", "Attempting a reconnect")):
            self.seen.append(record.getMessage())


def measure_memory() -> tuple[float, int]:
    gc.collect()
    return psutil.Process().memory_info().rss / 2**20, len(gc.get_objects())


async def soak(event_count: int, chat_count: int) -> Outcome:
    chance, crashes = random.Random(0), Crashes()
    inference, events, faults, memory = ShakyInference(random.Random(1)), Counter[str](), Counter[str](), []
    async with AsyncExitStack() as stack:
        logging.root.addHandler(crashes)
        stack.callback(logging.root.removeHandler, crashes)
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        settings = BotSettings(
            database=f"{folder}/db", key_file=f"{folder}/key", lull_seconds=1, album_seconds=0.1, introduce=False
        )
        store = stack.enter_context(closing(Store.open(settings)))
        service = await stack.enter_async_context(ScriptedService(ModelSettings(timeout_seconds=0.5), inference))
        bot = await stack.enter_async_context(Bot(settings, store, service))
        discord, telegram = [await stack.enter_async_context(fake()) for fake in (CountingDiscord, CountingTelegram)]
        await stack.enter_async_context(connect_discord(bot, discord.settings, discord.token))
        await stack.enter_async_context(connect_telegram(bot, TelegramSettings(api_url=telegram.url), telegram.token))

        crowds = [DiscordCrowd(discord, await discord.join(), chance) for _ in range(chat_count // 2)]
        crowds += [TelegramCrowd(telegram, telegram.group(), chance) for _ in range(chat_count - len(crowds))]
        for crowd in crowds:
            chat = Chat(crowd.platform, str(crowd.chat_id))
            for person in crowd.people()[1:]:
                store.save_consent(chat, person, agreed=True)
            for name in ("auto_tags", "auto_flag"):
                store.save_setting(chat, name, chance.random() < 0.3)

        def waiting() -> int:
            return sum(crowd.is_waiting for crowd in crowds)

        for number in range(1, event_count + 1):
            [kind] = chance.choices(list(MIX), list(MIX.values()))
            # With one request at a time in a chat, a second answer to one cannot hide the lack of another.
            crowd = chance.choice(crowds)
            kind = "say" if kind in ("command", "press") and crowd.is_waiting else kind
            events[kind] += 1
            if fault := await getattr(crowd, kind)():
                faults[fault] += 1
            if number % ROUND == 0:
                await telegram.delivered(60)
                await until(lambda: discord.gateway.is_connected and waiting() < MOST_WAITING, 60)
            if number % (event_count // SAMPLES) == 0:
                await settle(waiting)
                for fake in (discord, telegram):
                    fake.forget_old()
                memory.append(measure_memory())
    differences = [crowd.answers - crowd.asked for crowd in crowds]
    return Outcome(
        events,
        faults + inference.faults,
        asked=sum(crowd.asked for crowd in crowds),
        missing=-sum(min(difference, 0) for difference in differences),
        extra=sum(max(difference, 0) for difference in differences),
        problems=crashes.seen + discord.violations,
        memory=memory,
    )


async def settle(waiting: Callable[[], int]) -> None:
    deadline = time.monotonic() + 20
    while waiting() and time.monotonic() < deadline:
        await asyncio.sleep(0.05)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=50_000)
    parser.add_argument("--chats", type=int, default=200)
    arguments = parser.parse_args()
    outcome = asyncio.run(soak(arguments.events, arguments.chats))
    print(f"Events: {dict(outcome.events.most_common())}\nFaults: {dict(outcome.faults.most_common())}")
    print(f"{outcome.asked} requests: {outcome.missing} unanswered, {outcome.extra} extra answers")
    print("MiB:", *(f"{resident:.1f}" for resident, _ in outcome.memory))
    print("Objects:", *(objects for _, objects in outcome.memory))
    print(f"Growth over the last three tenths: {outcome.growth:.1%}", *set(outcome.problems), sep="\n")
    return int(bool(outcome.missing or outcome.extra or outcome.problems or outcome.growth > FLAT))


if __name__ == "__main__":
    sys.exit(main())
