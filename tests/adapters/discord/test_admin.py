"""Settings, moderation and joining, as a server sees them."""

import asyncio

import pytest

from deadpan.adapters.discord.client import connect
from deadpan.bot.core import Bot
from tests.adapters.discord import model
from tests.adapters.discord.model import User
from tests.scripted import until

MODERATOR = User("mo", is_moderator=True)


async def test_a_channel_can_differ_and_its_threads_follow_it(discord, change, ask, ann, photo):
    serious = await discord.add_channel()
    thread = await discord.start_thread(await discord.post(ann, serious, "news"))
    await change("This channel", "Roasts: on", channel=serious)
    for channel in (serious, thread):
        assert "turned roasts off" in (await ask(ann, "roast", channel, picture=photo)).text
    assert (await ask(ann, "roast", picture=photo)).text == "roast 1"
    await change("This channel", "Follow the whole chat", channel=thread)
    assert (await ask(ann, "roast", serious, picture=photo)).text == "roast 3"


async def test_automatic_features_follow_the_channel_into_its_threads(discord, change, ann, bob, photo):
    pets = await discord.add_channel()
    thread = await discord.start_thread(await discord.post(ann, pets, "cats"))
    await change("This channel", "Automatic hashtags: off", "Laugh flags: off", channel=pets)
    posts = [await discord.post(ann, channel, "a joke", files=[photo]) for channel in (discord.general, thread)]
    for post in posts:
        await discord.react(bob, post, "😂")
    await until(lambda: "🏆" in posts[1].reactions)
    assert [reply.reply_to for reply in discord.said_by_bot()] == posts[1:] and "🏆" not in posts[0].reactions


async def test_picked_roles_and_moderators_may_ask(discord, change, ask, admin, ann, photo):
    panel, regular = await change("Access"), User("reg", roles=(discord.role,))
    await (await discord.press(admin, panel, "Roles", values=[discord.role])).answer()
    assert [str(role["id"]) for role in panel.buttons["Roles"]["default_values"]] == [discord.role]
    assert "certain roles" in (await ask(ann, "tags", picture=photo)).text
    for member in (regular, MODERATOR):
        assert (await ask(member, "tags", picture=photo)).text == "#Cat #GoldenHour"
    await (await discord.press(admin, panel, "Roles", values=[])).answer()
    assert (await ask(ann, "tags", picture=photo)).text == "#Cat #GoldenHour"


async def test_a_moderator_blocks_members_and_hashtags_but_changes_no_setting(discord, ask, ann, bob, photo):
    assert (await ask(MODERATOR, "block", member=ann, hashtags="cat #Dog")).text == "Blocked here: ann, #cat, #dog"
    assert "blocked you" in (await ask(ann, "tags", picture=photo)).text
    assert (await ask(bob, "tags", picture=photo)).text == "#GoldenHour"
    await ask(MODERATOR, "unblock", member=ann)
    assert (await ask(ann, "tags", picture=photo)).text == "#GoldenHour"
    assert (await ask(MODERATOR, "addtag", hashtags="SoupClub")).text == "Added here: #SoupClub"
    assert "Only an admin" in (await ask(MODERATOR, "settings")).text


async def test_the_poster_or_a_moderator_removes_a_reply_even_after_a_restart(
    server, bot, bot_settings, store, inference, ask, press, ann, bob, photo
):
    async with connect(bot, server.settings, server.token):
        await server.post(ann, server.general, files=[photo])
        replies = [await ask(bob, name) for name in ("roast", "tags")]
    async with Bot(bot_settings, store, inference) as restarted, connect(restarted, server.settings, server.token):
        refusal = await press(bob, replies[0], "Remove")
        assert refusal.is_private and "Only the person" in refusal.text
        for member, reply in zip((ann, MODERATOR), replies, strict=True):
            await server.press(member, reply, "Remove")
        await until(lambda: not server.said_by_bot())


async def test_a_report_reaches_the_moderators_once_and_quotes_nothing(discord, change, ask, press, ann, bob, photo):
    office = await discord.add_channel(denied_to_everyone=model.VIEW_CHANNEL)
    await change("Moderation", "Send reports to this channel", channel=office)
    reply = await ask(ann, "roast", picture=photo)
    assert (await press(bob, reply, "Report")).is_private
    [report] = await until(lambda: discord.said_by_bot()[1:])
    assert report.channel is office and report.text.startswith("bob reported") and reply.link in report.text
    assert "roast 1" not in report.content
    assert "already" in (await press(ann, reply, "Report")).text
    assert "stays as it is" in (await press(ann, reply, "Another")).text
    assert discord.said_by_bot() == [reply, report]


async def test_with_no_channel_a_report_tries_the_owner_and_then_the_chat(discord, ask, ann, bob, photo):
    replies = [await ask(ann, "roast", picture=photo) for _ in range(3)]
    await discord.press(bob, replies[0], "Report")
    assert (await until(lambda: discord.said_by_bot()[3:]))[0].channel is discord.owners_dm

    discord.owners_dm.bot_permissions = 0
    await discord.press(bob, replies[1], "Report")
    [report] = await until(lambda: discord.said_by_bot()[4:])
    assert report.reply_to is replies[1] and "bob" not in report.content

    discord.general.bot_permissions = model.VIEW_CHANNEL
    pressed = await discord.press(bob, replies[2], "Report")
    [apology] = await until(lambda: pressed.followups)
    assert apology.is_private and "couldn't reach" in apology.text and not pressed.original.buttons


async def test_it_introduces_itself_once_though_invited_while_offline(server, bot, press, ann):
    before = await server.join()
    async with connect(bot, server.settings, server.token):
        after = await server.join()
        await until(lambda: len(server.said_by_bot()) == 2)
        assert "You're out" in (await press(ann, server.said_by_bot()[0], "Leave me out")).text
    async with connect(bot, server.settings, server.token):
        await asyncio.sleep(0.5)
    assert {hello.channel: "/privacy" in hello.text for hello in server.said_by_bot()} == {before: True, after: True}
    assert len(server.said_by_bot()) == 2


async def test_a_server_that_removed_the_bot_while_it_was_offline_is_deleted(server, bot, turn_on, ask, admin):
    async with connect(bot, server.settings, server.token):
        await turn_on("laugh flags")
    for joined_at, state in ((server.joined_at, "on"), ({}, "off")):
        server.joined_at = joined_at
        async with connect(bot, server.settings, server.token):
            assert f"Laugh flags: {state}" in (await ask(admin, "settings")).text


@pytest.mark.bot_settings(allowed_chats=["discord:1"])
async def test_a_server_that_is_not_listed_is_neither_greeted_nor_served(discord, ask, ann, photo):
    channel = await discord.join()
    reply = await ask(ann, "roast", channel, picture=photo)
    assert reply.is_private and f"discord:{channel.guild_id}" in reply.text
    await asyncio.sleep(0.4)
    assert not discord.said_by_bot() and not photo.downloads


@pytest.mark.parametrize("kind", ["age-restricted", "hidden", "private"])
async def test_the_hall_of_fame_shows_a_restricted_threads_winner_only_inside_it(discord, ask, ann, bob, admin, kind):
    hidden = model.VIEW_CHANNEL if kind == "hidden" else 0
    parent = await discord.add_channel(nsfw=kind == "age-restricted", denied_to_everyone=hidden)
    thread = await discord.add_channel(type=model.PRIVATE_THREAD if kind == "private" else model.THREAD, parent=parent)
    public, restricted = [
        await discord.post(ann, channel, "a joke") for channel in (await discord.add_channel(), thread)
    ]
    for post in (public, restricted):
        for member in (bob, admin):
            await discord.react(member, post, "😂")
    outside, inside = [(await ask(bob, "funniest", where, period="week")).text for where in (discord.general, thread)]
    assert outside == f"This week's hall of fame:\n1. 2 people laughed <{public.link}>"
    assert restricted.link in inside
