"""Roasts, poems and hashtags: which picture is read, and what the member sees."""

import asyncio

import pytest

from deadpan.inference.types import MAX_PICTURE_BYTES, TOO_MANY_BYTES, Refusal
from tests.adapters.discord import model, rules
from tests.scripted import jpeg, until


async def test_roast_shows_the_attached_picture(discord, ask, ann, photo, inference):
    reply = await ask(ann, "roast", picture=photo, heat="spicy", target="the sofa")
    assert (reply.content, reply.is_private, list(reply.buttons)) == ("roast 1", False, ["Another", "Remove", "Report"])
    assert [file.data for file in reply.files] == [photo.data]
    [request] = inference.requests
    assert (request.picture, request.heat, request.target) == (photo.data, "spicy", "the sofa")


async def test_the_longest_options_that_discord_allows_are_accepted(discord, ask, ann, photo):
    target = next(option for option in discord.commands[rules.SLASH, "roast"]["options"] if option["name"] == "target")
    assert (await ask(ann, "roast", picture=photo, heat="gentle", target="x" * target["max_length"])).text == "roast 1"


async def test_a_target_or_theme_is_never_read_as_a_choice(discord, ask, ann, photo, inference):
    await ask(ann, "roast", picture=photo, target="dry toast")
    await ask(ann, "roast", picture=photo, target="spicy noodles")
    await ask(ann, "poem", picture=photo, theme="haiku night")
    *roasts, poem = inference.requests
    assert [(roast.heat, roast.target) for roast in roasts] == [("dry", "dry toast"), ("dry", "spicy noodles")]
    assert (poem.form, poem.theme) == ("free", "haiku night")


async def test_poem_takes_the_latest_picture_and_links_to_it(discord, ask, ann, bob, photo, inference):
    post = await discord.post(bob, discord.general, files=[photo])
    reply = await ask(ann, "poem", form="haiku", theme="mondays")
    assert reply.text == "poem 1" and post.link in reply.content and not reply.files
    assert (inference.requests[0].form, inference.requests[0].theme) == ("haiku", "mondays")


@pytest.mark.parametrize(("menu", "text"), [("Roast", "roast 1"), ("Poem", "poem 1"), ("Hashtags", "#Cat #GoldenHour")])
async def test_menus_use_the_chosen_message(discord, choose, ann, bob, photo, menu, text):
    chosen = await discord.post(bob, discord.general, files=[photo])
    await discord.post(bob, discord.general, files=[discord.file("later.jpg", jpeg("blue"))])
    assert (await choose(ann, chosen, menu)).text == text
    assert photo.downloads == 1


async def test_tags_read_every_picture_and_no_other_file(discord, ask, ann, inference):
    names = ["a.jpg", "notes.pdf", "b.HEIC"]
    await discord.post(ann, discord.general, files=[discord.file(name, name.encode()) for name in names])
    assert (await ask(ann, "tags")).content.startswith("#Cat #GoldenHour")
    assert list(inference.requests[0].pictures) == [b"a.jpg", b"b.HEIC"]


async def test_a_forwarded_picture(discord, ask, ann, bob, photo, inference):
    original = await discord.post(bob, await discord.add_channel(), "my cat", files=[photo])
    await discord.post(ann, discord.general, forward_of=original)
    photo.expire_address()
    assert (await ask(ann, "roast")).text == "roast 1"
    assert (inference.requests[0].picture, inference.requests[0].text) == (photo.data, "my cat")


async def test_an_embed_is_fetched_only_through_discords_proxy(discord, choose, ann, photo):
    original = discord.file("elsewhere.jpg", jpeg("blue"))
    embed = {"type": "image", "thumbnail": {"url": original.url, "proxy_url": photo.url}}
    proxied = await discord.post(ann, discord.general, "||a link||", embeds=[embed])
    assert (await choose(ann, proxied, "Roast")).text == "||roast 1||"
    direct = await discord.post(ann, discord.general, embeds=[{"type": "rich", "image": {"url": original.url}}])
    assert "no picture" in (await choose(ann, direct, "Roast")).text
    assert (photo.downloads, original.downloads) == (1, 0)


async def test_pictures_over_the_limit_are_refused(discord, ask, choose, ann, inference):
    huge = discord.file("huge.jpg", bytes(MAX_PICTURE_BYTES + 1))
    assert (await ask(ann, "roast", picture=huge)).text == TOO_MANY_BYTES
    assert huge.downloads == 0
    post = await discord.post(ann, discord.general, embeds=[{"type": "rich", "image": {"proxy_url": huge.url}}])
    assert (await choose(ann, post, "Roast")).text == TOO_MANY_BYTES
    assert not inference.requests


async def test_a_picture_that_cannot_be_shown_is_still_roasted(discord, ask, ann, photo):
    no_files = await discord.add_channel(bot_permissions=model.INVITED & ~model.ATTACH_FILES)
    large = discord.file("large.jpg", bytes(rules.UPLOAD_LIMIT + 1))
    for reply in (await ask(ann, "roast", no_files, picture=photo), await ask(ann, "roast", picture=large)):
        assert reply.text.startswith("roast") and "couldn't show" in reply.content and not reply.files


async def test_an_expired_address_is_renewed(discord, ask, ann, photo):
    await discord.post(ann, discord.general, files=[photo])
    photo.expire_address()
    assert (await ask(ann, "roast")).text == "roast 1"


async def test_a_message_deleted_unnoticed_gets_a_reason(discord, ask, ann, photo):
    post = await discord.post(ann, discord.general, files=[photo])
    del discord.posts[post.id], discord.files[photo.id]
    assert "picture is gone" in (await ask(ann, "roast")).text


@pytest.mark.parametrize("count", [1, 2], ids=["one", "bulk"])
async def test_deleted_pictures_are_forgotten(discord, ask, ann, count):
    posts = [await discord.post(ann, discord.general, files=[discord.file("a.jpg", jpeg())]) for _ in range(count)]
    await discord.delete(*posts)
    reply = await ask(ann, "roast")
    assert reply.is_private and "Send one together with /roast" in reply.text


async def test_spoilers_stay_hidden(discord, ask, press, ann, photo):
    reply = await ask(ann, "roast", picture=discord.file("SPOILER_end.jpg", jpeg()))
    assert reply.content == "||roast 1||" and reply.files[0].name.startswith("SPOILER_")
    assert (await press(ann, reply, "Another")).content == "||roast 2||"

    channel = await discord.add_channel(flags=model.SPOILER_CHANNEL)
    thread = await discord.start_thread(await discord.post(ann, channel, "the ending"))
    for place in (channel, thread):
        reply = await ask(ann, "tags", place, picture=photo)
        assert reply.content == "||#Cat #GoldenHour||" and reply.files[0].name.startswith("SPOILER_")


async def test_the_hidden_part_of_a_caption_is_not_read(discord, ask, ann, photo, inference):
    await discord.post(ann, discord.general, "finale ||the butler did it||", files=[photo])
    await ask(ann, "roast")
    assert inference.requests[0].text == "finale"


async def test_another_edits_in_place_and_shows_that_it_is_thinking(discord, ask, press, ann, bob, photo, inference):
    reply = await ask(ann, "roast", picture=photo)
    assert (await press(bob, reply, "Another")).text == "roast 2"
    inference.delay = 0.3
    pressed = await discord.press(bob, reply, "Another")
    await until(lambda: list(reply.buttons) == ["Thinking…"])
    assert await pressed.answer() is reply
    assert (reply.text, list(reply.buttons), len(reply.files)) == ("roast 3", ["Another", "Remove", "Report"], 1)
    assert discord.said_by_bot() == [reply]


async def test_a_refused_press_leaves_the_reply_as_it_was(discord, ask, ann, photo, inference):
    inference.texts = ["the only joke"]
    reply = await ask(ann, "roast", picture=photo)
    pressed = await discord.press(ann, reply, "Another")
    [reason] = await until(lambda: pressed.followups)
    assert reason.is_private and "run out" in reason.text
    assert (reply.text, list(reply.buttons)) == ("the only joke", ["Another", "Remove", "Report"])


async def test_a_refusal_after_thinking_is_private_and_shows_no_picture(discord, ask, ann, bob, photo, inference):
    inference.error = Refusal("Not that one.")
    reply = await ask(ann, "roast", picture=photo)
    assert (reply.text, reply.is_private, reply.files) == ("Not that one.", True, [])
    await until(lambda: list(discord.posts.values()) == [reply])
    assert "don't see a recent picture" in (await ask(bob, "roast")).text


async def test_a_shown_picture_is_the_latest_and_still_its_senders(discord, ask, choose, ann, bob, photo):
    shown = await ask(ann, "roast", picture=photo)
    assert shown.link in (await ask(bob, "poem")).content
    await ask(ann, "optout")
    assert "opted out" in (await choose(bob, shown, "Roast")).text


async def test_a_picture_shown_in_an_ordinary_message_is_still_its_senders(discord, ask, choose, ann, bob, photo):
    discord.fail_next("PATCH", "@original", 401, 50027)
    await discord.slash(ann, discord.general, "roast", picture=photo)
    [shown] = await until(discord.said_by_bot)
    assert shown.files and shown.interaction is None
    await ask(ann, "optout")
    assert "opted out" in (await choose(bob, shown, "Roast")).text
    assert "don't see a recent picture" in (await ask(bob, "roast")).text


async def test_naming_a_file_like_a_copy_does_not_change_its_owner(discord, ask, choose, ann, bob):
    post = await discord.post(ann, discord.general, files=[discord.file(f"deadpan-picture-{bob.id}.jpg", jpeg())])
    await ask(ann, "optout")
    assert "opted out" in (await choose(bob, post, "Roast")).text


async def test_threads_and_dms_keep_their_own_pictures(discord, ask, ann, photo):
    thread = await discord.start_thread(await discord.post(ann, discord.general, "pets"))
    for place in (thread, discord.dm()):
        await discord.post(ann, place, files=[photo])
        reply = await ask(ann, "roast", place)
        assert reply.channel is place and reply.text.startswith("roast")
    assert (await ask(ann, "roast")).is_private


async def test_output_is_plain_text_that_fits(discord, ask, ann, photo, inference):
    inference.texts = ["@everyone <@123> a_b *c <3 https://example.com " + "*" * 3000]
    reply = await ask(ann, "roast", picture=photo)
    assert reply.content.startswith("@\u200beveryone \\<@123\\> a\\_b \\*c \\<3 https\\://example.com")


async def test_automatic_tags_are_one_quiet_reply_once_turned_on(discord, turn_on, ask, ann, photo):
    await discord.post(ann, discord.general, files=[photo])
    await turn_on("automatic hashtags")
    await discord.post(ann, discord.general, files=[discord.file("SPOILER_a.jpg", jpeg())])
    await ask(ann, "roast", picture=photo)
    post = await discord.post(ann, discord.general, files=[discord.file(f"{n}.jpg", jpeg()) for n in range(3)])
    await discord.edit(post, content="three cats")
    await until(lambda: len(discord.said_by_bot()) > 1)
    await asyncio.sleep(0.1)
    [_, tags] = discord.said_by_bot()
    assert (tags.content, tags.reply_to) == ("#Cat #GoldenHour", post)
    assert tags.flags & model.SILENT
