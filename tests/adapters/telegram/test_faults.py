import asyncio
import logging
import time

from deadpan.inference.types import Refusal
from tests.scripted import jpeg, until

RED = jpeg("red")


async def test_a_slow_model_keeps_typing_and_blocks_nothing(server, group, ada, ben, inference):
    inference.texts = ["only one"]
    group.photo(ada, RED, "/roast")
    roast = await group.next_reply()
    inference.delay, inference.error = 4.5, Refusal("That took too long.")
    group.typing.clear()

    query = await group.press(ada, roast, "Another").answered()
    assert query.answered_after < 3
    assert (await group.press(ben, roast, "Another").answered()).pop_up == "I'm already on it."
    assert "I roast pictures" in (await group.ask(ben, "/help")).text
    assert (await group.next_reply()).text == "That took too long."
    assert 3 < group.typing[-1][0] - group.typing[0][0] < 5
    assert (roast.text, server.rejections) == ("only one", [])


async def test_a_429_is_waited_out_without_holding_up_other_chats(server, group, ada, ben):
    server.fail("sendMessage", 429, retry_after=2)
    started = time.monotonic()
    group.say(ada, "/help")
    await until(lambda: "sendMessage" in server.calls)
    await server.private_chat(ben).ask(ben, "/help")
    assert group.replies == []
    await group.next_reply()
    assert time.monotonic() - started >= 2


async def test_outages_and_odd_updates_are_outlasted(server, group, connection, ada):
    server.fail("getUpdates", 0)
    server.fail("sendMessage", 502)
    server.push("message", {"message_id": 1, "chat": {"no": "id"}})
    await group.ask(ada, "/help")
    await group.ask(ada, "/privacy")
    assert (len(group.replies), connection.done()) == (2, False)


async def test_missing_permissions_are_told_to_the_admins_once(server, group, ada, caplog):
    private = server.private_chat(ada)
    group.bot_may_send = False
    for _ in range(2):
        group.photo(ada, RED, "/roast")
    await until(lambda: [method for method, _ in server.rejections].count("sendMessage") == 2)
    group.bot_may_send = True
    await group.ask(ada, "/help")
    await private.next_reply()
    assert [notice.text for notice in private.replies] == [
        "In Friends: I couldn't do my job, because I need the right to send messages."
    ]
    assert ["needs" in record.message for record in caplog.records if record.levelno >= logging.WARNING] == [True]


async def test_output_stays_plain_and_within_limits(server, group, ada, inference):
    unruly = "@everyone @ada_l see https://example.com or 10.0.0.1 <script> a_b *c <3"
    inference.texts = [unruly, "😀" * 3000]
    group.photo(ada, RED, "/roast")
    reply = await group.next_reply()
    assert (reply.text, reply.detected) == (unruly, [])
    assert reply.payload["link_preview_options"] == {"is_disabled": True}

    group.press(ada, reply, "Another")
    await until(lambda: reply.text.endswith("😀…"))
    inference.error = Refusal("No. " * 100)
    query = await group.press(ada, reply, "Another").answered()
    assert (query.pop_up or (await group.next_reply()).text).startswith("No. No.")
    assert server.rejections == []


async def test_a_stale_press_or_a_deleted_reply_is_answered_by_a_message(group, ada):
    topic = group.open_topic(ada, "Pets")
    panel = await group.ask(ada, "/help")
    group.press(ada, panel, "Count me in").pressed_at -= 60
    assert "You're in" in (await group.next_reply()).text

    group.photo(ada, RED, "/roast", topic=topic)
    roast = await group.next_reply()
    await asyncio.sleep(0.1)
    group.delete(roast)
    group.press(ada, roast, "Another")
    another = await group.next_reply()
    assert (another.text, another.topic) == ("roast 2", topic)
