import time
from contextlib import closing
from pathlib import Path

import pytest

from deadpan.bot.core import Bot
from deadpan.bot.events import Message, Person
from deadpan.bot.store import FAME_SECONDS, Store
from tests.bot.room import ANN, BOB, CAT, Room

DEE = Person("dee", "Dee")


@pytest.fixture
def room(bot):
    return Room(bot)


async def hall(room):
    return [(link.label, link.message.id) for link in (await room.ask(DEE, "funniest", "week")).reply.links]


def crack_up(room, text="a confidential joke"):
    joke = room.say(ANN, text)
    for person in (BOB, CAT):
        room.react(person, joke)
    return joke


async def test_it_counts_people_and_outlasts_a_restart_without_text_or_model(room, bot_settings, inference):
    runner_up, winner = crack_up(room), crack_up(room)
    room.say(DEE, "hahaha")
    room.say(BOB, "lol")
    room.react(ANN, winner)
    room.react(BOB, room.say(CAT, "one laugh is not enough"))
    with closing(Store.open(bot_settings)) as store:
        async with Bot(bot_settings, store, inference) as restarted:
            assert await hall(Room(restarted)) == [
                ("1. 3 people laughed", winner.id),
                ("2. 2 people laughed", runner_up.id),
            ]
            assert await hall(Room(restarted, chat="2")) == []
    assert not inference.requests and b"confidential" not in Path(bot_settings.database).read_bytes()


@pytest.mark.parametrize("change", ["unreact", "delete", "optout", "forget"])
async def test_a_place_is_given_up(bot, room, change):
    joke = crack_up(room)
    match change:
        case "unreact":
            room.react(BOB, joke, added=False)
        case "delete":
            bot.on_delete(room.place, [joke.id])
        case _:
            await room.press(ANN, change)
    room.say(DEE, "lol", reply_to="another message")
    assert await hall(room) == []


async def test_only_those_who_may_be_read_win_or_laugh(bot):
    room = Room(bot, asks_consent=True)
    for person in (BOB, CAT):
        await room.ask(person, "optin")
    crack_up(room)
    await room.ask(ANN, "optin")
    await room.press(CAT, "forget")
    crack_up(room)
    assert await hall(room) == []


async def test_nothing_is_kept_where_funniest_is_off_or_after_a_week(room, store, bot_settings):
    await room.set("Features", "Funniest: on")
    crack_up(room)
    await room.set("Features", "Funniest: off")
    store.save_fame(Message("long-ago", room.place, ANN, time.time() - FAME_SECONDS - 1), 9)
    assert await hall(room) == []
    store.sweep()
    assert b"long-ago" not in Path(bot_settings.database).read_bytes()


async def test_being_forgotten_does_not_undo_an_opt_out(room):
    for choice in ("optout", "forget"):
        await room.press(ANN, choice)
    crack_up(room)
    assert await hall(room) == []
