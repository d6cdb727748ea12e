import asyncio
from pathlib import Path

import pytest

from deadpan.inference.types import MAX_PICTURE_BYTES, PoemRequest, Refusal, RoastRequest
from tests.bot.room import ANN, ANONYMOUS, BOB, CAT, Room


@pytest.fixture
def room(bot):
    return Room(bot)


@pytest.fixture
def careful_room(bot):
    return Room(bot, asks_consent=True)


async def test_a_bare_command_takes_the_latest_picture(room, inference):
    room.say(ANN, picture=b"old")
    room.say(BOB, "my lunch", picture=b"new")
    assert (await room.ask(CAT, "roast", "Spicy the fork")).text == "roast 1"
    assert inference.requests == [RoastRequest(b"new", "my lunch", "the fork", "spicy", lane=room.place.chat.lane)]


async def test_pointing_beats_recency(room, inference):
    meant = room.say(ANN, picture=b"old")
    room.say(BOB, picture=b"new")
    assert (await room.ask(CAT, "poem", "haiku rain", pointed_at=meant)).reply.about.id == meant.id
    assert inference.requests == [PoemRequest(b"old", "haiku", "rain", lane=room.place.chat.lane)]


async def test_no_guess_when_the_picture_is_stale_or_the_message_has_none(room, inference):
    room.say(ANN, picture=b"stale", ago=11 * 60)
    assert "recent picture" in (await room.ask(BOB, "roast")).text
    room.say(ANN, picture=b"fresh")
    assert "no picture" in (await room.ask(BOB, "roast", pointed_at=room.say(CAT, "hi"))).text
    assert not inference.requests


async def test_another_uses_spares_before_the_model(room, inference):
    room.say(ANN, picture=b"p")
    another, *_ = (await room.ask(ANN, "roast")).reply.buttons
    second, third = await room.press(BOB, another), await room.press(BOB, another)
    assert (second.text, second.edited, third.text) == ("roast 2", True, "roast 3")
    assert len(inference.requests) == 2


async def test_another_never_repeats_itself(room, inference):
    inference.texts = ["the only joke"]
    room.say(ANN, picture=b"p")
    again = await room.press(ANN, (await room.ask(ANN, "roast")).reply.buttons[0])
    assert "run out" in again.text
    assert not again.edited


async def test_a_button_works_only_in_its_own_chat(bot, room):
    room.say(ANN, picture=b"p")
    another, *_ = (await room.ask(ANN, "roast")).reply.buttons
    assert "expired" in (await Room(bot, chat="2").press(ANN, another)).text


@pytest.mark.parametrize("withdrawal", ["delete", "optout"])
async def test_a_withdrawn_picture_gets_no_reply_even_mid_request(bot, room, inference, withdrawal):
    inference.delay = 0.05
    post = room.say(ANN, picture=b"p")
    asking = asyncio.create_task(room.ask(BOB, "roast"))
    await asyncio.sleep(0.01)
    if withdrawal == "delete":
        bot.on_delete(room.place, [post.id])
    else:
        await room.ask(ANN, "optout")
    assert "withdrawn" in (await asking).text


async def test_an_opt_out_protects_a_picture_from_others_only(room):
    await room.ask(ANN, "optout")
    room.say(CAT, picture=b"older")
    post = room.say(ANN, picture=b"p")
    assert "opted out" in (await room.ask(BOB, "roast", pointed_at=post)).text
    assert "recent picture" in (await room.ask(BOB, "roast")).text
    assert not room.downloads
    assert (await room.ask(ANN, "roast", pointed_at=post)).text == "roast 1"


async def test_ones_own_photo_needs_no_consent(careful_room, store):
    careful_room.say(ANN, picture=b"p")
    assert (await careful_room.ask(ANN, "roast")).text == "roast 1"
    assert store.consent(careful_room.place.chat, ANN) is None


async def test_a_friends_photo_waits_for_the_friends_tap(careful_room, inference):
    careful_room.say(ANN, "private words", picture=b"p")
    allow, *_ = (await careful_room.ask(BOB, "roast")).reply.buttons
    assert "Only Ann" in (await careful_room.press(BOB, allow)).text
    assert "expired" in (await careful_room.press(BOB, allow.action.replace("allow", "another"))).text
    assert not careful_room.downloads

    done = await careful_room.press(ANN, allow)
    assert (done.text, done.edited) == ("roast 1", True)
    assert inference.requests[0].text == ""
    assert (await careful_room.ask(CAT, "poem")).text.startswith("poem")


async def test_anonymous_senders_cannot_consent_for_each_other(careful_room):
    assert "personal" in (await careful_room.ask(ANONYMOUS, "optin")).text
    post = careful_room.say(ANONYMOUS, picture=b"p")
    assert "anonymous" in (await careful_room.ask(ANONYMOUS, "roast", pointed_at=post)).text
    assert (await careful_room.ask(ANONYMOUS, "roast", own_post=post)).text == "roast 1"


async def test_limits_are_refused_before_any_download(room):
    room.say(ANN, picture=b"p", size=MAX_PICTURE_BYTES + 1)
    assert "20 MB" in (await room.ask(ANN, "roast")).text
    assert "80 characters" in (await room.ask(ANN, "roast", "x" * 81)).text
    assert not room.downloads


async def test_one_member_cannot_hog_the_models(room, bot_settings):
    room.say(ANN, picture=b"p")
    for _ in range(bot_settings.requests_per_minute):
        assert (await room.ask(ANN, "tags")).text == "#Cat #GoldenHour"
    assert "Try again in" in (await room.ask(ANN, "tags")).text
    assert (await room.ask(BOB, "tags")).text == "#Cat #GoldenHour"


async def test_a_command_delivered_twice_gets_one_reply(room):
    assert [len((await room.ask(ANN, "help", id="7")).replies) for _ in range(2)] == [1, 0]


async def test_failures_end_in_a_reason_and_no_text_reaches_log_or_disk(room, inference, caplog, bot_settings):
    secret = "pineapple-" + "confession"
    member = type(ANN)("31415926535", "Ann")
    await room.ask(member, "optin")
    room.say(member, secret, picture=secret.encode())
    assert (await room.ask(ANN, "roast", secret)).text == "roast 1"
    inference.error = Refusal("That file is empty.")
    assert (await room.ask(ANN, "roast")).text == "That file is empty."
    inference.error = ValueError(secret)
    assert "went wrong" in (await room.ask(ANN, "roast")).text
    assert "ValueError" in caplog.text
    written = caplog.text.encode() + Path(bot_settings.database).read_bytes()
    assert secret.encode() not in written
    assert member.id.encode() not in written


async def test_a_command_in_a_caption_is_not_the_posts_text(room, inference):
    await room.ask(ANN, "roast", "the sofa", own_post=room.say(ANN, "/roast the sofa", picture=b"p"))
    await room.ask(ANN, "tags", "new sofa", own_post=room.say(ANN, "/tags new sofa", picture=b"p"))
    assert [request.text for request in inference.requests] == ["", "new sofa"]
