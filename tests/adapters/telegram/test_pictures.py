import asyncio

import pytest

from deadpan.inference.types import TOO_MANY_BYTES
from tests.scripted import jpeg, until

RED, GREEN, BLUE = jpeg("red"), jpeg("green"), jpeg("blue")


async def test_a_captioned_photo_is_roasted_and_another_edits_in_place(server, group, ada, inference):
    photo = group.photo(ada, RED, "/roast@Deadpan_Bot spicy the sofa")
    reply = await group.next_reply()
    assert (reply.text, reply.reply_to, reply.quiet) == ("roast 1", photo, False)
    request = inference.requests[0]
    assert (request.picture, request.heat, request.target, request.text) == (RED, "spicy", "the sofa", "")

    query = await group.press(ada, reply, "Another").answered()
    await until(lambda: reply.text == "roast 2")
    assert (query.pop_up, list(reply.buttons), group.replies, server.rejections) == (
        None,
        ["Another", "Remove", "Report"],
        [reply],
        [],
    )


async def test_commands_find_a_replied_to_forwarded_or_recent_photo(server, friends, ada, ben, inference):
    assert "Send one together with /roast" in (await friends.ask(ada, "/roast")).text
    first = friends.photo(ben, RED, "my cat")
    origin = {"type": "hidden_user", "date": 1, "sender_user_name": "Stranger"}
    forwarded = friends.photo(ben, BLUE, "/roast", forward_origin=origin)

    poem = await friends.ask(ada, "/poem haiku", reply_to=first)
    assert (poem.text, poem.reply_to, inference.requests[-1].form) == ("poem 1", first, "haiku")
    tags = await friends.ask(ada, "/tags")
    assert (tags.text, tags.reply_to, inference.requests[-1].pictures) == ("#Cat #GoldenHour", forwarded, [BLUE])
    assert (len(friends.replies), server.rejections) == (3, [])


async def test_a_basic_group_that_omits_the_replied_to_photo_gets_a_hint(server, connection, ada):
    group = server.group(basic=True)
    group.add(ada, photo=[{**server.upload(RED), "width": 800, "height": 600}])
    assert "Send one together with /roast" in (await group.ask(ada, "/roast@deadpan_bot")).text


async def test_the_smallest_sufficient_size_is_downloaded(server, group, ada):
    group.photo(ada, {(320, 240): RED, (1280, 960): BLUE, (800, 600): GREEN}, "/roast")
    await group.next_reply()
    group.photo(ada, {(1280, 300): BLUE, (320, 75): RED}, "/roast")
    await group.next_reply()
    assert server.downloads == [GREEN, BLUE]


async def test_files_count_when_they_look_like_pictures_or_are_asked_about(friends, ada):
    heic = friends.document(ada, RED, "IMG_1.HEIC", "application/octet-stream")
    misnamed = friends.document(ada, BLUE, "cat.pdf", "application/pdf")
    assert (await friends.ask(ada, "/roast")).reply_to is heic
    assert (await friends.ask(ada, "/roast", reply_to=misnamed)).reply_to is misnamed


async def test_only_a_static_sticker_that_is_pointed_at_counts(friends, ada):
    sticker = friends.sticker(ada, RED)
    assert "don't see a recent picture" in (await friends.ask(ada, "/roast")).text
    assert (await friends.ask(ada, "/roast", reply_to=sticker)).text == "roast 1"
    animated = friends.sticker(ada, b"lottie", animated=True)
    assert "has no picture" in (await friends.ask(ada, "/roast", reply_to=animated)).text


async def test_a_command_under_a_video_does_not_take_an_earlier_photo(server, friends, ada):
    friends.photo(ada, RED)
    friends.post(ada, video={**server.upload(b"film"), "width": 9, "height": 9, "duration": 1}, caption="/roast")
    assert "has no picture" in (await friends.next_reply()).text


async def test_consent_here_does_not_cover_a_photo_quoted_from_another_chat(server, friends, ada, ben):
    quoted = {
        "origin": {"type": "user", "date": 1, "sender_user": ben},
        "photo": [{**server.upload(RED), "width": 800, "height": 600}],
    }
    assert "consent" in (await friends.ask(ada, "/roast", external_reply=quoted)).text
    assert (await friends.ask(ben, "/roast", external_reply=quoted)).text == "roast 1"
    from_another_topic = {**quoted, "chat": friends.description}
    assert (await friends.ask(ada, "/poem", external_reply=from_another_topic)).text == "poem 3"


async def test_a_reply_to_a_spoiler_stays_hidden(group, ada, inference):
    inference.texts = ["🙈 first", "second 🙈"]
    group.photo(ada, RED, "/roast", has_media_spoiler=True)
    reply = await group.next_reply()
    assert reply.hidden == ["🙈 first"]
    group.press(ada, reply, "Another")
    await until(lambda: reply.hidden == ["second 🙈"])


async def test_automatic_tags_are_quiet_and_once_per_album(friends, ada, turn_on, inference):
    await turn_on(friends, "automatic hashtags")
    friends.photo(ada, RED, has_media_spoiler=True)
    posts = await friends.album(ada, [RED, GREEN, BLUE], "holiday")
    reply = await friends.next_reply()
    assert (reply.text, reply.reply_to, reply.quiet) == ("#Cat #GoldenHour", posts[0], True)
    assert [request.pictures for request in inference.requests] == [[RED, GREEN, BLUE]]


async def test_an_album_captioned_with_a_command_gets_one_reply_about_all_of_it(friends, ada, turn_on, inference):
    await turn_on(friends, "automatic hashtags")
    await friends.album(ada, [RED, GREEN, BLUE], "/tags")
    reply = await friends.next_reply()
    assert (friends.replies, reply.quiet) == ([reply], False)
    assert [request.pictures for request in inference.requests] == [[RED, GREEN, BLUE]]


async def test_a_deleted_photo_still_gets_its_roast_but_no_automatic_tags(server, friends, ada, turn_on):
    await turn_on(friends, "automatic hashtags")
    friends.delete(friends.photo(ada, RED))
    await until(lambda: server.rejections)
    await asyncio.sleep(0.05)
    assert "don't see a recent picture" in (await friends.ask(ada, "/roast")).text
    friends.delete(friends.photo(ada, RED, "/roast"))
    reply = await friends.next_reply()
    assert (reply.text, reply.reply_to) == ("roast 1", None)


@pytest.mark.parametrize("states_its_size", [True, False])
async def test_a_file_over_20_mb_is_refused_unread(server, group, ada, states_its_size):
    document = {**server.upload(bytes(21_000_000)), "mime_type": "image/png"}
    if not states_its_size:
        del document["file_size"]
    group.post(ada, document=document, caption="/roast")
    assert ((await group.next_reply()).text, server.downloads) == (TOO_MANY_BYTES, [])


async def test_an_expired_link_is_renewed_and_a_lost_file_gets_a_reason(server, group, ada):
    server.fail("download", 404)
    group.photo(ada, RED, "/roast")
    assert (await group.next_reply()).text == "roast 1"
    server.lose_files()
    assert "couldn't get that picture" in (await group.ask(ada, "/poem")).text


async def test_a_server_in_local_mode_hands_over_paths(server, group, ada, inference, tmp_path):
    server.local_folder = tmp_path
    group.photo(ada, BLUE, "/roast")
    assert ((await group.next_reply()).text, inference.requests[0].picture) == ("roast 1", BLUE)
