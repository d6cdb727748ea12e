import pytest

from deadpan.bot.card import draw_card
from tests.adapters.discord import model
from tests.scripted import jpeg, until


async def test_the_card_takes_the_copys_place_and_another_draws_it_again(discord, ask, press, ann, bob, photo):
    reply = await ask(ann, "poem", picture=photo)
    assert list(reply.buttons) == ["Another", "Card", "Remove", "Report"]
    for label, poem in (("Card", "poem 1"), ("Another", "poem 2")):
        await press(bob, reply, label)
        [card] = reply.files
        assert (card.data, card.alt_text) == (draw_card(photo.data, poem), f"A photo with this poem:\n{poem}")
        assert (reply.text, list(reply.buttons), discord.said_by_bot()) == (
            poem,
            ["Another", "Remove", "Report"],
            [reply],
        )


async def test_the_upload_stays_the_latest_picture_behind_its_card(discord, ask, press, ann, bob, photo, inference):
    await press(ann, await ask(ann, "poem", picture=photo), "Card")
    assert (await ask(bob, "roast")).text.startswith("roast")
    assert inference.requests[-1].picture == photo.data


async def test_a_card_is_no_way_around_an_opt_out(discord, ask, press, choose, ann, bob, photo):
    await discord.post(ann, discord.general, files=[photo])
    reply = await press(bob, await ask(bob, "poem"), "Card")
    await ask(ann, "optout")
    assert (await choose(bob, reply, "Roast")).is_private
    assert "expired" in (await press(bob, reply, "Another")).text


async def test_presses_at_once_leave_one_card(discord, ask, ann, bob, photo):
    reply = await ask(ann, "poem", picture=photo)
    first = await discord.press(ann, reply, "Card")
    second = await discord.press(bob, reply, "Card")
    await first.answer()
    await second.answer()
    await until(lambda: "card" in reply.files[0].name)
    assert (discord.said_by_bot(), len(reply.files)) == ([reply], 1)


@pytest.mark.parametrize(("name", "flags"), [("SPOILER_end.jpg", 0), ("end.jpg", model.SPOILER_CHANNEL)])
async def test_a_spoilers_card_is_a_spoiler(discord, ask, press, ann, name, flags):
    channel = await discord.add_channel(flags=flags)
    await discord.post(ann, channel, files=[discord.file(name, jpeg())])
    reply = await press(ann, await ask(ann, "poem", channel), "Card")
    assert reply.text == "||poem 1||" and reply.files[0].name.startswith("SPOILER_")


async def test_a_picture_that_is_gone_gets_a_reason(discord, ask, ann, photo):
    reply = await ask(ann, "poem", picture=photo)
    photo.expire_address()
    pressed = await discord.press(ann, reply, "Card")
    [reason] = await until(lambda: pressed.followups)
    assert reason.is_private and "picture is gone" in reason.text


@pytest.mark.parametrize("cause", ["Attach Files", "wouldn't take"])
async def test_a_card_that_cannot_be_shown_leaves_the_poem_working(discord, ask, press, ann, photo, cause):
    await discord.post(ann, discord.general, files=[photo])
    reply = await ask(ann, "poem")
    if cause == "Attach Files":
        discord.general.bot_permissions &= ~model.ATTACH_FILES
    else:
        discord.fail_next("PATCH", "@original", 413, 40005)
    pressed = await discord.press(ann, reply, "Card")
    [reason] = await until(lambda: pressed.followups)
    assert reason.is_private and cause in reason.text
    await press(ann, reply, "Another")
    assert (reply.text, reply.files, list(reply.buttons)) == ("poem 2", [], ["Another", "Card", "Remove", "Report"])
