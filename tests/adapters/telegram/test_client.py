import asyncio
import logging
import subprocess
import sys
import traceback

import pytest

from deadpan.adapters.telegram.client import connect
from deadpan.bot.commands import COMMANDS
from deadpan.bot.config import TelegramSettings
from deadpan.inference.types import SetupError
from tests.adapters.telegram.fake_server import FakeTelegram
from tests.scripted import jpeg, until


async def failure_to_connect(bot, address, token):
    with pytest.raises(SetupError) as failure:
        async with connect(bot, TelegramSettings(api_url=address), token):
            pass
    assert "SECRET" not in "".join(traceback.format_exception(failure.value))
    return str(failure.value)


async def test_a_failed_start_names_the_cure_and_not_the_token(bot, server):
    for token in ("4242:wrong-SECRET", "SECRET", ""):
        assert "@BotFather" in await failure_to_connect(bot, server.url, token)
    assert "telegram.api_url" in await failure_to_connect(bot, f"{server.url}/elsewhere", server.token)
    server.fail("getMe", 0)
    assert "telegram.api_url" in await failure_to_connect(bot, server.url, server.token)


async def test_starting_sets_the_commands_drops_a_webhook_and_warns_of_privacy_mode(bot, ada, caplog):
    async with FakeTelegram() as server:
        server.webhook, server.privacy_mode = "set", True
        async with connect(bot, TelegramSettings(api_url=f"{server.url}/"), f"{server.token}\n"):
            assert server.commands == list(COMMANDS) and "message_reaction" in server.allowed_updates
            await server.group().ask(ada, "/help")
    assert "/setprivacy" in caplog.text


async def test_a_revoked_token_ends_the_connection(server, connection):
    server.revoke_token()
    with pytest.raises(SetupError, match="TELEGRAM_TOKEN"):
        await asyncio.wait_for(connection, 5)


async def test_closing_finishes_work_and_leaves_nothing_behind(bot, server, settings, ada, inference):
    group, inference.delay = server.group(), 0.3
    async with connect(bot, settings, server.token):
        group.photo(ada, jpeg(), "/roast")
        await until(lambda: inference.requests)
    assert [reply.text for reply in group.replies] == ["roast 1"]
    await server.delivered(seconds=1)
    assert not [task for task in asyncio.all_tasks() if "adapters/telegram/" in repr(task).replace(__file__, "")]


async def test_no_log_level_shows_a_token_a_message_or_a_picture(bot, server, settings, ada, inference, caplog):
    caplog.set_level(1)
    group = server.group()
    async with connect(bot, settings, server.token):
        server.push("message", {"text": "confidential", "chat": {}})
        group.photo(ada, b"confidential pixels", "/roast confidential")
        await group.next_reply()
        inference.error = ValueError("confidential")
        assert "went wrong" in (await group.ask(ada, "/poem confidential")).text
    assert "A request failed" in caplog.text
    assert not any(secret in caplog.text for secret in ("SECRET", "confidential", "roast 1"))
    assert logging.getLogger("telegram").level == logging.NOTSET


def test_the_adapter_imports_no_torch():
    check = "import sys, deadpan.adapters.telegram.client; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
