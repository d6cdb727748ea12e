"""The manual's three-line examples, run as written inside hosts that have things of their own."""

import ast
import asyncio
import logging
import re
from pathlib import Path

import discord as discord_py
import pytest
from discord.ext import commands
from discord.gateway import DiscordWebSocket
from discord.http import Route
from telegram.ext import ApplicationBuilder, CommandHandler
from yarl import URL

from deadpan.adapters.api import serve_api
from deadpan.bot.config import ServeSettings, load_config
from tests.adapters.discord.model import User
from tests.scripted import jpeg, until

EXTENSION = "deadpan.adapters.discord.extension"


def example(heading):
    page = (Path(__file__).parents[2] / "docs/plugin.md").read_text()
    code = re.search(rf"## {heading}\n.*?```python\n(.*?)```", page, re.DOTALL)[1]
    assert len(ast.parse(code).body) == 3
    return compile(code, "plugin.md", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)


def logging_state():
    loggers = map(logging.getLogger, (None, "discord", "telegram", "httpx"))
    return [(logger.level, list(logger.handlers)) for logger in loggers]


@pytest.fixture(autouse=True)
async def in_the_hosts_folder(write_config, inference, monkeypatch):
    async with serve_api(inference, ServeSettings(port=0), "") as models:
        monkeypatch.chdir(write_config(f'server_url = "{models}"').parent)
        yield


@pytest.fixture
async def discord_host(discord, monkeypatch):
    monkeypatch.setattr(Route, "BASE", discord.settings.api_url)
    monkeypatch.setattr(DiscordWebSocket, "DEFAULT_GATEWAY", URL(discord.settings.gateway_url))
    async with commands.Bot("!", intents=discord_py.Intents.default(), guild_ready_timeout=0.05) as client:

        @client.tree.command(name="help")
        async def own_help(interaction: discord_py.Interaction):
            await interaction.response.send_message("the host's", allowed_mentions=discord_py.AllowedMentions.none())

        await client.login(discord.token)
        connection = asyncio.create_task(client.connect())
        await client.wait_until_ready()
        yield client
    await connection


async def test_the_discord_example(discord, discord_host):
    async def ask(name, **options):
        return (await (await discord.slash(User("ann"), discord.general, name, **options)).answer()).text

    before = logging_state()
    await eval(example("discord.py"), {"client": discord_host})
    assert not discord.commands and logging_state() == before
    await discord_host.tree.sync()
    assert await ask("roast", picture=discord.file("a.jpg", jpeg())) == "roast 1"
    assert await ask("help") == "the host's"
    assert "/deadpan_settings is for admins" in await ask("deadpan")

    await discord_host.reload_extension(EXTENSION)
    assert await ask("poem", picture=discord.file("a.jpg", jpeg())) == "poem 3"
    await discord_host.unload_extension(EXTENSION)
    assert [command.name for command in discord_host.tree.get_commands()] == ["help"]
    assert not discord_host.cogs and not any(discord_host.extra_events.values())
    await until(lambda: not [task for task in asyncio.all_tasks() if "_sweep_forever" in repr(task)])


async def test_a_clash_names_the_cure_and_leaves_nothing_behind(discord_host):
    discord_host.deadpan = load_config("deadpan.toml")
    with pytest.raises(commands.ExtensionFailed, match=r'already has "help".*bot\.renamed'):
        await discord_host.load_extension(EXTENSION)
    assert [command.name for command in discord_host.tree.get_commands()] == ["help"]
    await until(lambda: not [task for task in asyncio.all_tasks() if "_sweep_forever" in repr(task)])


async def test_the_telegram_example(telegram):
    hooks, loop, before = [], asyncio.new_event_loop(), logging_state()

    async def hook(_):
        hooks.append("ran")

    async def own_help(update, _):
        await update.message.reply_text("the host's")

    def run():
        asyncio.set_event_loop(loop)
        application.run_polling(stop_signals=None)

    builder = ApplicationBuilder().token(telegram.token).post_init(hook).post_stop(hook).post_shutdown(hook)
    application = builder.base_url(f"{telegram.url}/bot").base_file_url(f"{telegram.url}/file/bot").build()
    application.add_handler(CommandHandler(["start", "help"], own_help))
    exec(example("python-telegram-bot"), {"application": application})
    group, ada = telegram.group(), telegram.user("Ada")
    running = asyncio.create_task(asyncio.to_thread(run))
    try:
        group.photo(ada, jpeg(), "/roast")
        assert (await group.next_reply()).text == "roast 1"
        for name in ("start", "help"):
            entities = [{"type": "bot_command", "offset": 0, "length": 1 + len(name)}]
            assert (await group.ask(ada, f"/{name}", entities=entities)).text == "the host's"
        assert "I roast pictures" in (await group.ask(ada, "/deadpan")).text
    finally:
        loop.call_soon_threadsafe(application.stop_running)
        await running
    assert (len(hooks), list(application.handlers), len(group.replies)) == (3, [0], 4)
    assert telegram.commands == [] and logging_state() == before
