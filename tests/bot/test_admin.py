"""What each setting does."""

import asyncio
import time
from types import SimpleNamespace

import pytest

from deadpan.bot import gate
from deadpan.bot.chat_settings import ChatSettings
from deadpan.inference.types import Refusal
from tests.bot.room import ANN, ANONYMOUS, BOB, CAT, Room
from tests.scripted import jpeg, until


@pytest.fixture
def room(bot):
    room = Room(bot, channel="5")
    room.say(BOB, picture=jpeg())
    return room


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(ahead=0, monotonic=lambda: time.monotonic() + clock.ahead)
    monkeypatch.setattr(gate, "time", clock)
    return clock


async def test_every_button_of_the_panel_fits_works_and_is_for_admins_only(room):
    waiting, seen = list((await room.set()).reply.buttons), set()
    while waiting:
        if (action := waiting.pop().action) in seen:
            continue
        seen.add(action)
        assert action.isascii() and len(action) <= 56
        assert "Only an admin" in (await room.press(BOB, action)).text
        answer = await room.press(ANN, action)
        if not answer.removed:
            assert answer.edited and len(answer.reply.buttons) <= 10
            waiting += answer.reply.buttons
    assert {"close", "set:channel:reset", "set:style:ceiling:gentle"} <= seen


@pytest.mark.parametrize(
    "action", ["set:", "set:auto_tags:on", "set:style:heat:nuclear", "set:features:quota:5", "set:access:quota:5:5"]
)
async def test_an_old_or_made_up_button_changes_nothing(room, store, action):
    assert "don't know that setting" in (await room.press(ANN, action)).text
    assert store.settings(room.place) == ChatSettings()


async def test_a_feature_that_is_off_stops_its_buttons_too(room):
    buttons = (await room.ask(BOB, "poem")).buttons
    await room.set("Features", "Poems: on")
    for answer in (
        await room.ask(BOB, "poem"),
        *[await room.press(BOB, buttons[name]) for name in ("Another", "Card")],
    ):
        assert answer.text == "The admins have turned poems off here."
    assert (await room.ask(BOB, "roast")).text.startswith("roast")


async def test_the_ceiling_caps_requests_and_discards_hotter_spares(room, inference):
    another = (await room.ask(BOB, "roast", "spicy")).buttons["Another"]
    await room.set("Style", "Hottest heat: spicy")
    assert (await room.press(BOB, another)).text == "roast 3"
    await room.ask(BOB, "roast")
    assert [request.heat for request in inference.requests] == ["spicy", "gentle", "gentle"]


async def test_only_ones_own_photo_is_roasted_but_any_gets_a_poem(room):
    await room.set("Style", "Roast only your own photos: off")
    assert "your own photos" in (await room.ask(CAT, "roast")).text
    assert "your own photos" in (await room.press(CAT, (await room.ask(BOB, "roast")).buttons["Another"])).text
    assert (await room.ask(CAT, "poem")).text.startswith("poem")


async def test_the_usual_poem_form_gives_way_to_a_request(room, inference):
    await room.set("Style", "Usual poem: free")
    for argument in ("", "rhyme"):
        await room.ask(BOB, "poem", argument)
    assert [request.form for request in inference.requests] == ["haiku", "rhyme"]


@pytest.mark.parametrize(
    ("taps", "laughers", "is_flagged"),
    [
        ([], 0, False),
        (["normal"], 0, True),
        ([], 1, True),
        (["normal", "eager"], 1, False),
        (["normal", "eager"], 2, True),
    ],
)
async def test_sensitivity_sets_how_much_laughter_a_flag_needs(room, inference, taps, laughers, is_flagged):
    await room.set("Style", *(f"Flag sensitivity: {now}" for now in taps), "Back", "Features", "Laugh flags: off")
    joke = room.say(ANN, "a joke") if laughers else room.say(ANN, picture=b"p")
    for person in (BOB, CAT)[:laughers]:
        room.react(person, joke)
    if not laughers:
        room.say(BOB, "haha")
    await until(lambda: inference.requests)
    await asyncio.sleep(0.05)
    assert room.flags == [joke.id] * is_flagged


async def test_a_cooldown_holds_for_another_but_not_for_a_card_or_other_members(room, clock):
    await room.set("Access", "Cooldown: none")
    buttons = (await room.ask(BOB, "poem")).buttons
    for answer in (await room.ask(BOB, "tags"), await room.press(BOB, buttons["Another"])):
        assert "cooldown here. Try again in" in answer.text
    assert (await room.press(BOB, buttons["Card"])).reply.card
    assert (await room.ask(CAT, "tags")).text == "#Cat #GoldenHour"
    clock.ahead = 10
    assert (await room.press(BOB, buttons["Another"])).text == "poem 2"


async def test_a_quota_counts_answers_and_not_refusals_and_comes_back(room, inference, clock):
    await room.set("Access", "Daily quota: none")
    inference.error = Refusal("Too busy.")
    await room.ask(BOB, "roast")
    inference.error = None
    another = (await room.ask(BOB, "roast")).buttons["Another"]
    assert [(await room.press(BOB, another)).edited for _ in range(5)] == [True] * 4 + [False]
    assert (await room.ask(BOB, "poem")).text == "You've had your 5 for the day. Try again in 24 hours."
    clock.ahead = 24 * 3600
    assert (await room.ask(BOB, "poem")).text.startswith("poem")


async def test_requests_sent_at_once_cannot_pass_the_quota(room, inference):
    await room.set("Access", "Daily quota: none")
    inference.delay = 0.01
    await asyncio.gather(*(room.ask(BOB, "tags") for _ in range(8)))
    assert len(inference.requests) == 5


async def test_a_poster_who_may_not_ask_can_still_agree_once(bot):
    room = Room(bot, asks_consent=True)
    await room.set("Access", "Only moderators may ask: off")
    room.say(BOB, picture=b"p")
    assert "Only moderators" in (await room.ask(BOB, "roast")).text
    allow = (await room.ask(ANN, "roast")).buttons["Go ahead"]
    assert (await room.press(BOB, allow)).text == "roast 1"
    assert "expired" in (await room.press(BOB, allow)).text


async def test_a_blocked_member_gets_nothing_from_the_models_and_keeps_their_rights(room, inference):
    buttons = (await room.ask(CAT, "roast")).buttons
    await room.set("Features", "Automatic hashtags: off")
    assert "Only a moderator" in (await room.ask(CAT, "block", member=BOB)).text
    assert (await room.ask(ANN, "block", "for spam", pointed_at=room.say(BOB, "hi"))).text == "Blocked here: Bob"
    room.say(BOB, picture=b"p")
    for answer in (await room.ask(BOB, "funniest"), await room.press(BOB, buttons["Another"])):
        assert "blocked you" in answer.text
    assert (await room.press(BOB, buttons["Remove"])).removed
    await asyncio.sleep(0.02)
    assert len(inference.requests) == 1

    await room.press(BOB, "forget")
    assert "Blocked members: 1" in (await room.set("Moderation")).text
    await room.set("Moderation", "Unblock all members")
    assert "blocked" not in (await room.ask(BOB, "funniest")).text


async def test_blocked_hashtags_are_never_offered(room):
    await room.set("Features", "Automatic hashtags: off")
    assert (
        await room.ask(ANN, "block", "#CAT, #dog", pointed_at=room.say(BOB, "hi"))
    ).text == "Blocked here: #cat, #dog"
    room.say(BOB, picture=b"p")
    assert (await room.ask(BOB, "tags")).text == (await until(lambda: room.quiet_replies))[0][1] == "#GoldenHour"
    await room.ask(ANN, "unblock", "#Cat")
    assert (await room.ask(BOB, "tags")).text == "#Cat #GoldenHour"
    assert "Blocked hashtags: #dog" in (await room.set("Moderation")).text


async def test_a_chats_own_hashtags_reach_the_tagger_at_once(room, inference):
    assert "Only a moderator" in (await room.ask(BOB, "addtag", "#Mine")).text
    assert (await room.ask(ANN, "addtag", "#SoupClub, #Суп soupclub2")).text == "Added here: #SoupClub #Суп #soupclub2"
    await room.ask(ANN, "removetag", "#SOUPCLUB2")
    for unusable in ("", "#2024", "#ok @everyone", "#" + "a" * 31):
        assert "hashtag" in (await room.ask(ANN, "addtag", unusable)).text
    room.say(BOB, picture=b"p")
    await room.ask(BOB, "tags")
    assert list(inference.requests[-1].own) == ["SoupClub", "Суп"]
    assert "own hashtags: #SoupClub #Суп" in (await room.set("Moderation")).text


async def test_a_block_that_names_nothing_usable_gets_a_hint(room):
    assert "Point /block at a member" in (await room.ask(ANN, "block", "@bob")).text
    assert "anonymous" in (await room.ask(ANN, "block", member=ANONYMOUS)).text


async def test_removing_or_reporting_a_reply_stops_an_another_that_is_under_way(room, inference):
    for label, reason in (("Remove", "withdrawn"), ("Report", "stays as it is")):
        inference.delay, inference.texts = 0, ["first"]
        buttons = (await room.ask(CAT, "roast")).buttons
        inference.delay, inference.texts = 0.05, ["second"]
        pressing = asyncio.create_task(room.press(CAT, buttons["Another"]))
        await asyncio.sleep(0.01)
        await room.press(BOB, buttons[label])
        assert reason in (await pressing).text
