from deadpan.bot.card import draw_card
from tests.adapters.telegram.fake_chat import ANONYMOUS_ADMIN
from tests.scripted import jpeg, until

RED, BLUE = jpeg("red"), jpeg("blue")


async def test_the_poem_becomes_one_card_of_the_largest_size(server, group, ada):
    group.photo(ada, {(800, 600): RED, (1280, 960): BLUE}, "/poem")
    reply = await group.next_reply()
    _, second = (group.press(ada, reply, "Card") for _ in range(2))
    assert "already" in (await second.answered()).pop_up
    await until(lambda: reply.picture == draw_card(BLUE, "poem 1"))
    assert (reply.text, list(reply.buttons), reply.hidden) == ("poem 1", ["Another", "Remove", "Report"], [])

    group.press(ada, reply, "Another")
    await until(lambda: reply.picture == draw_card(BLUE, "poem 2"))
    assert (reply.text, group.replies) == ("poem 2", [reply])


async def test_a_spoilers_card_and_caption_are_hidden(group, ada):
    group.photo(ada, RED, "/poem", has_media_spoiler=True)
    reply = await group.next_reply()
    group.press(ada, reply, "Card")
    await until(lambda: reply.picture)
    assert (reply.payload["has_media_spoiler"], reply.hidden) == (True, ["poem 1"])


async def test_answering_a_card_carries_on_about_the_photo(group, ada, inference):
    photo = group.photo(ada, RED, "/poem")
    reply = await group.next_reply()
    group.press(ada, reply, "Card")
    await until(lambda: reply.picture)
    assert (await group.ask(ada, "/roast", reply_to=reply)).reply_to is photo
    assert inference.requests[-1].picture == RED


async def test_nobody_else_can_bring_a_deleted_photo_back_on_a_card(group, ada, ben):
    photo = group.photo(ben, RED, "/poem")
    reply = await group.next_reply()
    group.delete(photo)
    assert "Only Ben" in (await group.press(ada, reply, "Card").answered()).pop_up
    assert reply.picture is None


async def test_an_anonymous_admins_photo_needs_an_admin(group, ada, ben):
    group.photo(ANONYMOUS_ADMIN, RED, "/poem", sender_chat=group.description)
    reply = await group.next_reply()
    assert "Only a moderator" in (await group.press(ben, reply, "Card").answered()).pop_up
    group.press(ada, reply, "Card")
    await until(lambda: reply.picture)


async def test_a_deleted_reply_gets_no_card(server, group, ada):
    group.photo(ada, RED, "/poem")
    reply = await group.next_reply()
    group.press(ada, reply, "Card")
    group.delete(reply)
    await until(lambda: ("editMessageMedia", "Bad Request: message to edit not found") in server.rejections)
    assert (await group.ask(ada, "/roast")).text.startswith("roast")
    assert not any(post.picture for post in group.replies)


async def test_where_photos_are_forbidden_the_poem_keeps_working(server, group, ada):
    group.photo(ada, RED, "/poem")
    reply = await group.next_reply()
    server.fail("editMessageMedia", 400)
    group.press(ada, reply, "Card")
    assert "send photos" in (await group.next_reply()).text
    group.press(ada, reply, "Another")
    await until(lambda: reply.text == "poem 2")
    assert (reply.picture, list(reply.buttons)) == (None, ["Another", "Card", "Remove", "Report"])
