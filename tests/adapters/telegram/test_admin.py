"""Settings, moderation and joining, as a group sees them."""

import asyncio

import pytest

from deadpan.adapters.telegram.client import connect
from tests.adapters.telegram.fake_chat import ANONYMOUS_ADMIN
from tests.adapters.telegram.fake_server import DELETE_SECONDS
from tests.scripted import jpeg, until

RED = jpeg("red")


@pytest.fixture
def roast():
    async def roast(chat, member, **fields):
        chat.photo(member, RED, "/roast", **fields)
        return await chat.next_reply()

    return roast


async def test_a_topic_can_differ_from_its_group(group, ada, ben, change, roast):
    news = group.open_topic(ada, "News")
    panel = await change(group, "This channel", "Roasts: on", "Back", topic=news)
    assert "turned roasts off" in (await roast(group, ben, topic=news)).text
    assert (await roast(group, ben)).text == "roast 1"
    group.press(ada, panel, "Close")
    await until(lambda: panel.id not in group.posts)


async def test_only_admins_may_ask_and_anonymous_ones_count(group, ada, ben, change, roast):
    await change(group, "Access", "Only moderators may ask: off")
    assert "Only moderators" in (await roast(group, ben)).text
    assert (await roast(group, ada)).text == "roast 1"
    assert (await roast(group, ANONYMOUS_ADMIN, sender_chat=group.description)).text == "roast 3"


async def test_an_anonymous_admin_blocks_a_member_by_replying(group, ben, roast):
    spam = group.say(ben, "spam")
    done = await group.ask(ANONYMOUS_ADMIN, "/block", reply_to=spam, sender_chat=group.description)
    assert done.text == "Blocked here: Ben"
    assert "blocked you" in (await roast(group, ben)).text


async def test_the_poster_or_an_admin_removes_a_reply(server, group, ada, ben, roast):
    cy = server.user("Cy")
    own, other, old = [await roast(group, ben) for _ in range(3)]
    rows = own.payload["reply_markup"]["inline_keyboard"]
    assert [[button["text"] for button in row] for row in rows] == [["Another"], ["Remove", "Report"]]
    assert "Only the person" in (await group.press(cy, own, "Remove").answered()).pop_up
    borrowed = group.press(cy, own, "Remove", button_of=await roast(group, cy))
    assert "Only the person" in (await borrowed.answered()).pop_up

    old.payload["date"] -= DELETE_SECONDS
    for member, reply in ((ben, own), (ada, other), (ben, old)):
        assert (await group.press(member, reply, "Remove").answered()).pop_up is None
    assert own.id not in group.posts and other.id not in group.posts
    assert (old.text, old.buttons) == ("Removed.", {})


async def test_a_report_reaches_the_admins_who_take_messages(server, group, ada, ben, roast):
    group.admins.insert(0, server.user("Never wrote to the bot"))
    private, reply = server.private_chat(ada), await roast(group, ben)
    assert "passing that on" in (await group.press(ben, reply, "Report").answered()).pop_up
    report = await private.next_reply()
    assert report.text.startswith("In Friends: Ben reported") and report.links["The reply"].endswith(f"/{reply.id}")
    assert group.replies == [reply]


@pytest.mark.parametrize("basic", [False, True], ids=["no admin takes messages", "no links"])
async def test_or_else_it_goes_under_the_reply_without_a_name(server, connection, ada, ben, roast, basic):
    group = server.group(basic=basic)
    group.admins.append(ada)
    if basic:
        server.private_chat(ada)
    reply = await roast(group, ben)
    group.press(ben, reply, "Report")
    report = await group.next_reply()
    assert report.reply_to is reply and report.text.startswith("A member reported")


@pytest.mark.bot_settings(renamed={"roast": "burn"})
async def test_it_introduces_itself_once_and_not_again_after_an_upgrade(server, connection, ada):
    group, private = server.group(basic=True), server.private_chat(ada)
    for chat in (private, group, group):
        chat.set_bot_membership(ada, True)
    hello = await group.next_reply()
    assert "/burn" in hello.text and "burn" in server.commands and list(hello.buttons) == ["Count me in"]
    supergroup = group.upgrade(ada, announce=False)
    supergroup.set_bot_membership(ada, True)
    supergroup.post(ada, migrate_from_chat_id=group.id)
    await asyncio.sleep(0.5)
    assert (group.replies, supergroup.replies, private.replies) == ([hello], [], [])


@pytest.mark.bot_settings(introduce=False)
async def test_the_operator_can_skip_the_introduction(group, ada):
    group.set_bot_membership(ada, True)
    await asyncio.sleep(0.5)
    assert group.replies == []


@pytest.mark.bot_settings(allowed_chats=["telegram:-1001"])
async def test_only_listed_chats_are_served_and_an_upgrade_keeps_its_place(bot, server, settings, roast):
    listed, other, ada = server.group(basic=True), server.group(), server.user("Ada")
    async with connect(bot, settings, server.token):
        assert (await roast(listed, ada)).text == "roast 1"
        assert f'"telegram:{other.id}"' in (await roast(other, ada)).text
        assert (await roast(listed.upgrade(ada), ada)).text == "roast 3"


async def test_the_hall_of_fame_links_across_topics(server, friends, ada, ben):
    cy = server.user("Cy")
    await friends.ask(cy, "/optin")
    joke = friends.say(ben, "a joke", topic=friends.open_topic(ada, "Pets"))
    friends.react(ada, joke, "🤣")
    friends.say(cy, "hahaha", reply_to=joke)
    assert (await friends.ask(ada, "/funniest week")).links["1. 2 people laughed"].endswith(f"/{joke.id}")
