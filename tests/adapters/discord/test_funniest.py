import asyncio

from deadpan.adapters.discord.client import connect
from tests.adapters.discord import model
from tests.scripted import until


async def test_it_ranks_what_was_said_before_the_bot_started(server, bot, ask, ann, bob):
    flattered = await server.post(ann, server.general, "good morning")
    winner = await server.post(bob, server.general, "my kettle has a union rep")
    await server.react(server.bot, flattered, "😂")
    await server.react(bob, flattered, "👍")
    await server.react(ann, winner, "😂")
    async with connect(bot, server.settings, server.token):
        reply = await ask(ann, "funniest")
    assert reply.text == f"I ranked 2 messages. The funniest:\n1. bob <{winner.link}>"


async def test_a_thread_includes_its_starter_and_is_not_seen_from_outside(discord, ask, ann, bob):
    starter = await discord.post(ann, discord.general, "a joke")
    await discord.post(ann, discord.general, "a joke outside")
    thread = await discord.start_thread(starter)
    inside = await discord.post(bob, thread, "a joke inside")
    reply = await ask(bob, "funniest", thread)
    assert "ranked 2 messages" in reply.text and starter.link in reply.text and reply.channel is thread
    assert inside.link not in (await ask(bob, "funniest")).text


async def test_a_long_forum_post_includes_its_starter(discord, ask, ann, bob):
    thread = await discord.add_channel(type=model.THREAD, parent=await discord.add_channel(type=model.FORUM))
    starter = await discord.post(ann, thread, "a joke", id=thread.id)
    for _ in range(100):
        await discord.post(bob, thread, "noted")
    assert starter.link in (await ask(bob, "funniest", thread)).text


async def test_without_the_history_permission_it_ranks_what_it_saw(discord, ask, ann, bob):
    channel = await discord.add_channel(bot_permissions=model.INVITED & ~model.READ_HISTORY)
    edited, retracted, answered = [await discord.post(ann, channel, text) for text in ("typo", "hello", "my day")]
    await discord.edit(edited, content="a joke")
    await discord.react(bob, retracted, "😂")
    await discord.react(bob, retracted, "😂", add=False)
    await discord.post(ann, channel, "anyway")
    await discord.post(bob, channel, "<:kekw:123456789012345678>", reply_to=answered)
    await discord.post(bob, channel, "hahaha", reply_to=answered)
    text = (await ask(bob, "funniest", channel)).text
    assert edited.link in text and answered.link in text and retracted.link not in text


async def test_a_clear_winner_is_flagged_once_turned_on(discord, turn_on, ann, bob):
    await turn_on("laugh flags")
    plain = await discord.post(bob, discord.general, "lunch?")
    winner = await discord.post(ann, discord.general, "a joke")
    await discord.react(bob, winner, "🤣")
    assert await until(lambda: winner.reactions.get("🏆")) == {discord.bot}
    assert not plain.reactions and not discord.said_by_bot()


async def test_nothing_is_flagged_by_default(discord, ann, bob, bot_settings):
    winner = await discord.post(ann, discord.general, "a joke")
    await discord.react(bob, winner, "🤣")
    await asyncio.sleep(bot_settings.lull_seconds + 0.2)
    assert "🏆" not in winner.reactions
