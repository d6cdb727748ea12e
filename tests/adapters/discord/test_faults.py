"""Slow models, a failing Discord and an operator's mistakes."""

import asyncio
import logging
import socket
import subprocess
import sys

import pytest

from deadpan.adapters import answering
from deadpan.adapters.discord.client import connect
from deadpan.inference.types import Refusal, SetupError
from tests.adapters.discord import model
from tests.scripted import until


async def test_a_slow_model_delays_no_acknowledgement_or_heartbeat(discord, ask, ann, bob, photo, inference):
    inference.delay = 3.2
    first = await discord.slash(ann, discord.general, "roast", picture=photo)
    second = await discord.slash(bob, discord.general, "poem", picture=photo)
    assert "/roast" in (await ask(bob, "help")).text
    heartbeats = discord.gateway.heartbeats
    await discord.gateway.ask_for_heartbeat()
    await until(lambda: discord.gateway.heartbeats > heartbeats and first.original and second.original)
    assert first.original.flags & second.original.flags & model.LOADING
    assert (await first.answer()).text.startswith("roast") and (await second.answer()).text.startswith("poem")


async def expire(interaction):
    await until(lambda: interaction.original)
    interaction.is_expired = True


async def test_answers_outlive_their_tokens(discord, ann, photo, inference):
    inference.delay, inference.texts = 0.3, ["first"]
    await expire(await discord.slash(ann, discord.general, "roast", picture=photo))
    [reply] = await until(discord.said_by_bot)
    assert reply.text == "first" and reply.files
    inference.texts = ["second"]
    await expire(await discord.press(ann, reply, "Another"))
    await until(lambda: reply.text == "second")
    await expire(await discord.press(ann, reply, "Another"))
    await until(lambda: list(reply.buttons) == ["Another", "Remove", "Report"])


async def test_a_private_answer_is_dropped_once_its_token_expires(discord, ask, ann, admin, photo, inference, caplog):
    inference.delay, inference.error = 0.3, Refusal("Not that one.")
    await expire(await discord.slash(ann, discord.general, "roast", picture=photo))
    await until(lambda: "expired" in caplog.text)
    await asyncio.sleep(0.1)
    assert not discord.said_by_bot()
    assert "undelivered 1" in (await ask(admin, "settings")).text


async def test_a_missed_acknowledgement_still_ends_in_an_answer(discord, ann, photo):
    for _ in range(2):
        discord.fail_next("POST", "/callback", 404, code=10062)
    await discord.slash(ann, discord.general, "roast", picture=photo)
    assert (await until(discord.said_by_bot))[0].text == "roast 1"


async def test_a_command_delivered_twice_is_answered_once(discord, ann, photo):
    asked = await discord.slash(ann, discord.general, "roast", picture=photo)
    await discord.gateway.dispatch("INTERACTION_CREATE", asked.event)
    assert [await asked.answer()] == discord.said_by_bot()


@pytest.mark.parametrize("status", [429, 502])
async def test_it_waits_out_rate_limits_and_outages(discord, turn_on, ask, ann, photo, status):
    await turn_on("automatic hashtags")
    discord.fail_next("POST", "/messages", status)
    discord.fail_next("PATCH", "/@original", status)
    await discord.post(ann, discord.general, files=[photo])
    await ask(ann, "roast", picture=photo)
    await until(lambda: len(discord.said_by_bot()) == 2)
    assert sorted((post.text, len(post.files)) for post in discord.said_by_bot()) == [
        ("#Cat #GoldenHour", 0),
        ("roast 1", 1),
    ]


async def test_a_missing_permission_is_told_to_the_admins_once(discord, turn_on, ann, photo, caplog):
    await turn_on("automatic hashtags")
    channel = await discord.add_channel(bot_permissions=model.VIEW_CHANNEL)
    for _ in range(2):
        await discord.post(ann, channel, files=[photo])
    await until(lambda: discord.requests.count(("POST", f"/api/channels/{channel.id}/messages")) == 2)
    await until(discord.said_by_bot)
    await asyncio.sleep(0.1)
    [notice] = discord.said_by_bot()
    assert notice.channel is discord.owners_dm and f"<#{channel.id}>" in notice.content
    assert "I need the Send Messages" in notice.text and caplog.text.count("needs the Send Messages") == 1


async def test_a_dropped_gateway_resumes_and_misses_nothing(discord, ask, ann, photo):
    await discord.gateway.close(4000)
    await discord.post(ann, discord.general, files=[photo])
    await until(lambda: discord.gateway.is_connected)
    assert (await ask(ann, "roast")).text == "roast 1"


async def test_stopping_declines_what_is_in_hand(server, bot, ann, photo, inference, monkeypatch):
    monkeypatch.setattr(answering, "FINISH_SECONDS", 0.05)
    inference.delay = 60
    async with connect(bot, server.settings, server.token) as connection:
        asked = await server.slash(ann, server.general, "roast", picture=photo)
        await until(lambda: inference.requests)
        assert not connection.done()
    assert "shutting down" in (await asked.answer()).text
    await until(lambda: not server.gateway.is_connected)


async def test_a_revoked_token_ends_the_connection(server, bot):
    async with connect(bot, server.settings, server.token) as connection:
        await server.gateway.close(4004)
        with pytest.raises(SetupError, match="DISCORD_TOKEN"):
            await asyncio.wait_for(connection, 10)


@pytest.mark.parametrize("token", ["wrong-secret", "wrong-secret\nmore", "wrong-secret…"])
async def test_a_bad_token_is_named_but_not_shown(server, bot, token):
    with pytest.raises(SetupError, match="DISCORD_TOKEN") as caught:
        async with connect(bot, server.settings, token):
            pass
    assert "wrong-secret" not in str(caught.value)


@pytest.mark.parametrize(("key", "scheme"), [("api_url", "http"), ("gateway_url", "ws")])
async def test_an_unreachable_address_names_its_setting(server, bot, key, scheme):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        settings = server.settings.model_copy(update={key: f"{scheme}://127.0.0.1:{not_listening.getsockname()[1]}"})
        with pytest.raises(SetupError, match=f"discord.{key}"):
            async with connect(bot, settings, server.token):
                pass


async def test_a_missing_intent_names_a_cure_that_works(server, bot, ask, choose, ann, photo):
    server.gateway.allows_content = False
    with pytest.raises(SetupError, match=r"discord\.message_content = false"):
        async with connect(bot, server.settings, server.token):
            pass
    async with connect(bot, server.settings.model_copy(update={"message_content": False}), server.token):
        post = await server.post(ann, server.general, "a joke", files=[photo])
        assert (await choose(ann, post, "Roast")).text == "roast 1"
        assert "0 recent messages" in (await ask(ann, "funniest")).text


async def test_no_log_level_shows_a_secret(server, bot, ask, ann, photo, inference, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, "discord.gateway")
    async with connect(bot, server.settings, server.token):
        await server.post(ann, server.general, f"<@{server.bot.id}> confidential joke", files=[photo])
        server.fail_next("PATCH", "/@original", 429)
        await ask(ann, "roast", target="confidential")
        await ask(ann, "funniest")
        server.fail_next("POST", "/callback", 400)
        await server.slash(ann, server.general, "help")
        await until(lambda: "Dropped" in caplog.text)
    for secret in ("confidential", "roast 1", server.token, photo.signature, *server.interactions):
        assert secret not in caplog.text


def test_the_adapter_does_not_import_torch():
    code = "import sys, deadpan.adapters.discord.client; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
