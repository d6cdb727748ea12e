"""How a card looks, and when the bot makes one."""

import asyncio
import io
from dataclasses import replace

import pytest
from PIL import Image, ImageChops, ImageCms

from deadpan.bot.card import MARGIN, PAPER, draw_card
from deadpan.bot.events import Picture
from deadpan.bot.typesetting import LARGEST, SMALLEST, set_poem
from deadpan.inference.types import Refusal
from tests.bot.room import ANN, BOB, CAT, Room
from tests.scripted import jpeg

POEM = "The cup has kept its small brown moon\nall morning, waiting to be asked."


def saved(picture, **options):
    file = io.BytesIO()
    picture.save(file, "JPEG", **options)
    return file.getvalue()


def box_of(card, channel):
    """Where one channel outshines the green, which it never does in paper or ink."""
    excess = ImageChops.subtract(card.getchannel(channel), card.getchannel("G"))
    return excess.point(lambda value: value > 128).getbbox()


@pytest.mark.parametrize("size", [(1600, 1200), (900, 1600), (6000, 500), (100, 3000), (16, 12), (1, 1), (9000, 20)])
@pytest.mark.parametrize("poem", [POEM, "so " * 150 + "\n\n" + "o" * 200], ids=["short", "long"])
def test_the_photo_keeps_its_shape_and_nothing_enters_the_margins(size, poem):
    card = Image.open(io.BytesIO(draw_card(saved(Image.new("RGB", size, "red")), poem)))
    left, top, right, bottom = box_of(card, "R")
    scale = max(right - left, bottom - top) / max(size)
    assert (right - left, bottom - top) == pytest.approx((size[0] * scale, size[1] * scale), abs=1)
    marks = ImageChops.difference(card, Image.new("RGB", card.size, PAPER)).convert("L").point(lambda value: value > 60)
    left, top, right, bottom = marks.getbbox()
    assert min(left, top, card.width - right, card.height - bottom) > 0.8 * MARGIN


def test_the_photo_is_upright_and_its_metadata_is_gone():
    photo = Image.new("RGB", (200, 100), "red")
    photo.paste("blue", (100, 0, 200, 100))
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "secret camera"
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    data = draw_card(saved(photo, exif=exif, comment="secret place", xmp=b"secret", icc_profile=profile), POEM)
    card = Image.open(io.BytesIO(data))
    assert box_of(card, "R")[3] <= box_of(card, "B")[1]
    assert b"secret" not in data and not card.getexif() and "icc_profile" not in card.info


def test_a_broken_colour_profile_is_ignored():
    assert draw_card(saved(Image.new("RGB", (9, 9)), icc_profile=b"nonsense"), POEM)


def test_long_lines_shrink_before_they_run_over():
    short, long, endless = (set_poem("word " * count, 1000) for count in (3, 9, 40))
    assert LARGEST == short.font.size > long.font.size > endless.font.size == SMALLEST
    assert (len(long.lines), " ".join(line.text for line in endless.lines).split()) == (1, ["word"] * 40)
    assert endless.lines[1].x > 0 and endless.width <= 1000


def test_quotes_curl_and_emoji_are_left_out():
    [line] = set_poem("\"'Tis Zoë's 'café'\" ❤️ -- 🚀 ok", 2000).lines
    assert line.text == "“’Tis Zoë’s ‘café’” — ok"


@pytest.mark.parametrize(("poem", "reason"), [("古池や", "typeface"), ("🚀", "no words"), ("a\n" * 99, "too long")])
def test_a_poem_that_cannot_be_set_gets_a_reason(poem, reason):
    with pytest.raises(Refusal, match=reason):
        draw_card(jpeg(), poem)


@pytest.fixture
def room(bot):
    return Room(bot)


@pytest.fixture
def post(room):
    return room.say(ANN, picture=jpeg())


@pytest.fixture
async def buttons(room, post):
    return {button.label: button for button in (await room.ask(BOB, "poem")).reply.buttons}


async def test_the_card_is_of_the_poem_on_show_and_needs_no_model(room, buttons, inference):
    await room.press(BOB, buttons["Another"])
    answer = await room.press(CAT, buttons["Card"])
    assert (answer.edited, answer.text, answer.reply.card.jpeg) == (True, "poem 2", draw_card(jpeg(), "poem 2"))
    assert len(inference.requests) == 1


async def test_many_presses_make_one_card(room, buttons):
    answers = await asyncio.gather(*(room.press(person, buttons["Card"]) for person in (ANN, BOB, CAT)))
    answers.append(await room.press(ANN, buttons["Card"]))
    assert [answer.reply.card is not None for answer in answers] == [True, False, False, False]
    assert all(answer.reply.private and "already" in answer.text for answer in answers[1:])


async def test_a_card_counts_towards_the_cooldown(room, buttons, bot_settings):
    for _ in range(bot_settings.requests_per_minute - 1):
        await room.ask(BOB, "tags")
    assert "Try again in" in (await room.press(BOB, buttons["Card"])).text


@pytest.mark.parametrize("withdrawal", ["delete", "optout"])
async def test_a_withdrawn_picture_gets_no_card_even_while_it_is_drawn(bot, room, post, buttons, withdrawal):
    pressing = asyncio.create_task(room.press(BOB, buttons["Card"]))
    await asyncio.sleep(0)
    if withdrawal == "delete":
        bot.on_delete(room.place, [post.id])
    else:
        await room.ask(ANN, "optout")
    assert "withdrawn" in (await pressing).text
    assert "expired" in (await room.press(BOB, buttons["Card"])).text


async def test_a_failed_card_can_be_tried_again(room, post):
    files = [jpeg(), jpeg()[:99], jpeg()]

    async def fetch():
        return files.pop()

    _, card, *_ = (await room.ask(ANN, "poem", own_post=replace(post, pictures=[Picture(fetch)]))).reply.buttons
    assert (await room.press(ANN, card)).reply.private
    assert (await room.press(ANN, card)).reply.card


async def test_only_a_poem_that_was_agreed_to_has_a_card(bot):
    room = Room(bot, asks_consent=True)
    room.say(ANN, picture=jpeg())
    for asker, command in ((BOB, "poem"), (ANN, "roast")):
        button, *_ = (await room.ask(asker, command)).reply.buttons
        assert "expired" in (await room.press(asker, "card:" + button.action.partition(":")[2])).text
