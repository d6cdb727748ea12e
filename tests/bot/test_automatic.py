import asyncio
from dataclasses import replace

import pytest

from tests.bot.room import ANN, BOB, CAT, Room
from tests.scripted import until


@pytest.fixture
def lull(bot_settings):
    return lambda: asyncio.sleep(bot_settings.lull_seconds + 0.15)


async def switched_on(bot, **options):
    room = Room(bot, **options)
    assert (await room.set("Features", "Automatic hashtags: off", "Laugh flags: off")).edited
    return room


async def test_nothing_happens_until_an_admin_says_so(bot, inference, lull):
    room = Room(bot)
    assert "Only an admin" in (await room.press(BOB, "set:features:auto_tags:True")).text
    room.react(BOB, room.say(ANN, "a joke", picture=b"p"))
    await lull()
    assert not inference.requests


async def test_an_album_gets_one_reply_and_a_spoiler_none(bot, inference, lull):
    room = await switched_on(bot)
    room.say(BOB, picture=b"hidden", spoiler=True)
    first, *_ = [room.say(BOB, picture=picture, album="a") for picture in (b"1", b"2", b"3")]
    await lull()
    assert room.quiet_replies == [(first.id, "#Cat #GoldenHour")]
    assert room.downloads == [b"1", b"2", b"3"]


async def test_only_those_who_opted_in_are_read(bot, inference, lull):
    room = await switched_on(bot, asks_consent=True)
    await room.ask(ANN, "optin")
    room.say(ANN, "hello")
    room.say(BOB, "a joke", picture=b"p")
    await lull()
    assert "ranked 1 message," in (await room.ask(CAT, "funniest")).text
    assert {line.text for request in inference.requests for line in request.lines} == {"hello", ""}


async def test_laughter_at_an_unread_message_credits_nobody(bot):
    room = Room(bot, asks_consent=True)
    for person in (ANN, CAT):
        await room.ask(person, "optin")
    room.say(ANN, "the bus is at five")
    room.say(BOB, "a joke")
    room.say(CAT, "hahaha")
    assert "nothing was funny" in (await room.ask(CAT, "funniest")).text


async def test_a_message_is_encoded_once_until_it_is_edited(bot, inference):
    async def unencoded():
        await room.ask(CAT, "funniest")
        return [line.text for line in inference.requests[-1].lines if line.text and not line.encoding]

    room = Room(bot)
    first = room.say(ANN, "one")
    assert await unencoded() == ["one"]
    room.say(BOB, "two")
    assert await unencoded() == ["two"]
    bot.on_edit(replace(first, text="won"))
    assert await unencoded() == ["won"]
    bot.on_delete(room.place, [first.id])
    assert await unencoded() == []
    assert not inference.requests[-1].lines[0].encoding


async def test_one_flag_for_each_conversation(bot, lull):
    room = await switched_on(bot)
    joke = room.say(ANN, "a joke", ago=3600)
    room.react(BOB, joke)
    await until(lambda: room.flags)
    better = room.say(BOB, "a better joke", ago=3500)
    room.react(ANN, better)
    room.react(CAT, better)
    await lull()
    later = room.say(CAT, "a later joke")
    room.react(ANN, later)
    await until(lambda: len(room.flags) > 1)
    assert room.flags == [joke.id, later.id]


@pytest.mark.parametrize("change", ["unreact", "delete", "edit", "optout"])
async def test_the_flag_follows_changes(bot, lull, change):
    room = await switched_on(bot)
    joke = room.say(ANN, "a joke")
    room.react(ANN, joke)
    room.react(BOB, joke)
    match change:
        case "unreact":
            room.react(BOB, joke, added=False)
        case "delete":
            bot.on_delete(room.place, [joke.id])
        case "edit":
            bot.on_edit(replace(joke, text="my dog died"))
        case "optout":
            await room.ask(ANN, "optout")
    await lull()
    assert not room.flags
