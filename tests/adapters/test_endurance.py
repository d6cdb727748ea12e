"""Both platforms at once, in front of the real queue: a stuck model, a flood, a soak and SIGTERM."""

import asyncio
import os
import signal
import sys
from collections import Counter
from contextlib import AsyncExitStack
from pathlib import Path

import pytest

from benchmarks.soak import soak
from deadpan.adapters.api import serve_api
from deadpan.adapters.discord.client import connect as connect_discord
from deadpan.adapters.telegram.client import connect as connect_telegram
from deadpan.bot.config import ServeSettings, TelegramSettings
from deadpan.bot.core import Bot
from deadpan.bot.events import Chat
from deadpan.inference.service import BUSY, STOPPING, TOO_SLOW
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import PoemRequest, TagsRequest
from tests.adapters.discord.model import User
from tests.scripted import ScriptedService, jpeg, until

CAPACITY = 4


@pytest.fixture
async def connect(bot_settings, store, inference, discord, telegram):
    async def connect(**models):
        service = await stack.enter_async_context(ScriptedService(ModelSettings(**models), inference))
        bot = await stack.enter_async_context(Bot(bot_settings, store, service))
        await stack.enter_async_context(connect_discord(bot, discord.settings, discord.token))
        await stack.enter_async_context(connect_telegram(bot, TelegramSettings(api_url=telegram.url), telegram.token))

    async with AsyncExitStack() as stack:
        yield connect


def ask_on_discord(discord, name="roast"):
    return discord.slash(User("ann"), discord.general, name, picture=discord.file("a.jpg", jpeg()))


def ask_on_telegram(telegram, name="roast"):
    group = telegram.group()
    group.photo(telegram.user("Ann"), jpeg(), f"/{name}")
    return group


async def test_a_stuck_model_times_out_with_a_reason_and_the_next_requests_are_served(
    connect, discord, telegram, inference
):
    await connect(timeout_seconds=1.5)
    inference.delay = 60
    first = await ask_on_discord(discord)
    await until(lambda: inference.requests)
    inference.delay = 0
    second, group, heartbeats = await ask_on_discord(discord), ask_on_telegram(telegram), discord.gateway.heartbeats
    await discord.gateway.ask_for_heartbeat()
    await until(lambda: second.original and group.typing and discord.gateway.heartbeats > heartbeats)
    assert len(inference.requests) == 1 and second.acknowledged_after < 3
    assert (await first.answer()).text == TOO_SLOW
    assert (await second.answer()).text.startswith("roast") and (await group.next_reply()).text.startswith("roast")


async def test_a_flood_sheds_automatic_work_first_and_says_that_it_is_busy(
    connect, discord, telegram, inference, store
):
    await connect(queue_size=CAPACITY)
    store.save_setting(Chat("discord", discord.guild_id), "auto_tags", True)
    inference.gate.clear()
    asked = [await ask_on_discord(discord)]
    await until(lambda: inference.requests)
    photos = [discord.file("a.jpg", jpeg()) for _ in range(CAPACITY)]
    for photo in photos:
        await discord.post(User("bob"), discord.general, files=[photo])
    await until(lambda: all(photo.downloads for photo in photos))
    await asyncio.sleep(0.2)  # The queue is now full of automatic work.

    asked += [await ask_on_discord(discord) for _ in range(5 * CAPACITY)]
    groups = [ask_on_telegram(telegram) for _ in range(5 * CAPACITY)]
    await until(
        lambda: sum(len(each.followups) for each in asked) + sum(len(g.replies) for g in groups) == 9 * CAPACITY
    )
    inference.gate.set()
    replies = [await each.answer() for each in asked] + [await group.next_reply() for group in groups]
    kinds = Counter("roast" if reply.text.startswith("roast") else reply.text for reply in replies)
    assert kinds == {"roast": 1 + CAPACITY, BUSY: 9 * CAPACITY}
    assert not any(isinstance(request, TagsRequest) for request in inference.requests)
    assert all(len(group.replies) == 1 for group in groups)


async def test_a_short_soak():
    outcome = await soak(event_count=1000, chat_count=40)
    assert (outcome.missing, outcome.extra, outcome.problems) == (0, 0, [])
    assert outcome.asked > 50 and outcome.faults.total() > 5


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGTERM")
async def test_on_sigterm_it_finishes_or_declines_what_it_holds(
    discord, telegram, inference, write_config, monkeypatch
):
    write = inference.write

    async def endless_poems(request):
        texts = await write(request)
        await asyncio.sleep(60 if isinstance(request, PoemRequest) else 0)
        return texts

    monkeypatch.setattr(inference, "write", endless_poems)
    inference.gate.clear()
    async with serve_api(inference, ServeSettings(port=0), "") as models:
        process = await asyncio.create_subprocess_exec(
            *(Path(sys.executable).with_name("deadpan"), "run", "--config", write_config(f'server_url = "{models}"')),
            env=os.environ | {"DISCORD_TOKEN": discord.token, "TELEGRAM_TOKEN": telegram.token},
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        try:
            assert b"The local chat is at" in await process.stdout.readline()
            asked = [await ask_on_discord(discord, name) for name in ("roast", "poem")]
            groups = [ask_on_telegram(telegram, name) for name in ("roast", "poem")]
            await until(lambda: len(inference.requests) == 4)
        finally:
            process.send_signal(signal.SIGTERM)
            await asyncio.sleep(0.5)
            inference.gate.set()
            _, log = await process.communicate()
    assert process.returncode == 0 and b"Traceback" not in log
    on_discord, on_telegram = [await each.answer() for each in asked], [reply for g in groups for reply in g.replies]
    for roast, poem in (on_discord, on_telegram):
        assert (roast.text[:5], poem.text) == ("roast", STOPPING)
