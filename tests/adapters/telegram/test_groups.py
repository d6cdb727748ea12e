import asyncio

import pytest

from tests.adapters.telegram.fake_chat import ANONYMOUS_ADMIN, CHANNEL_STAND_IN
from tests.scripted import jpeg, until

RED, BLUE = jpeg("red"), jpeg("blue")


async def test_a_friends_photo_waits_for_their_tap(server, group, ada, ben):
    photo = group.photo(ben, RED)
    question = await group.ask(ada, "/roast", reply_to=photo)
    assert question.text.startswith("Ben, Ada asked") and question.reply_to is photo
    assert (await group.press(ada, question, "Go ahead").answered()).pop_up == "Only Ben can agree to that."
    assert server.downloads == []

    group.press(ben, question, "Go ahead")
    await until(lambda: question.text == "roast 1")
    assert (list(question.buttons), group.replies) == (["Another", "Remove", "Report"], [question])
    assert (await group.ask(ada, "/poem")).text == "poem 3"

    assert "You're out" in (await group.ask(ben, "/optout")).text
    assert "opted out" in (await group.ask(ada, "/roast", reply_to=photo)).text
    assert "expired" in (await group.press(ada, question, "Another").answered()).pop_up
    assert server.rejections == []


async def test_a_private_chat_needs_no_consent_and_its_member_is_its_admin(server, connection, ben):
    chat = server.private_chat(ben)
    assert (await chat.ask(ben, "/start")).buttons == {}
    chat.say(ben, "a joke")
    assert (await chat.ask(ben, "/funniest")).text == "I ranked 1 message. The funniest:\n1. Ben"
    assert "Laugh flags: off" in (await chat.ask(ben, "/settings")).text


async def test_funniest_reads_only_members_who_opted_in(group, ada, ben, inference):
    group.say(ben, "a private joke")
    empty = await group.ask(ada, "/funniest")
    assert "0 recent messages" in empty.text
    assert "You're in" in (await group.press(ben, empty, "Count me in").answered()).pop_up

    joke = group.say({**ben, "first_name": "🎈 @ben"}, "a joke")
    group.say(ben, "hello")
    reply = await group.ask(ada, "/funniest")
    assert "I ranked 2 messages" in reply.text and reply.reply_to is joke
    assert reply.links == {"1. 🎈 @ben": f"https://t.me/c/{str(group.id)[4:]}/{joke.id}"}
    assert reply.detected == []
    assert [line.text for line in inference.requests[0].lines if line.text] == ["a joke", "hello"]


async def test_reactions_count_inside_a_topic_until_they_are_taken_back(friends, ada, ben):
    topic = friends.open_topic(ada, "Pets")
    remark = friends.say(ben, "the cat sat down", topic=topic)
    friends.react(ada, remark, "👍", "🤣")
    assert (await friends.ask(ada, "/funniest", topic=topic)).reply_to is remark
    friends.react(ada, remark, "👍")
    assert "nothing was funny" in (await friends.ask(ada, "/funniest", topic=topic)).text


async def test_laughter_at_the_bot_is_not_credited_to_a_member(friends, ada, ben, inference):
    inference.delay = 0.1
    friends.photo(ada, RED, "/roast")
    friends.say(ben, "back in a minute")
    await friends.next_reply()
    await asyncio.sleep(0.1)
    friends.say(ada, "hahaha")
    assert "nothing was funny" in (await friends.ask(ada, "/funniest")).text


@pytest.mark.parametrize(("available", "flag"), [(None, ["🏆"]), (["👎", "🔥", "🤣"], ["🤣"]), (["👎"], [])])
async def test_a_clear_winner_gets_a_reaction_that_the_chat_allows(server, friends, ada, ben, turn_on, available, flag):
    friends.available_reactions = available
    await turn_on(friends, "laugh flags")
    joke = friends.say(ben, "a joke")
    friends.say(ada, "hahaha", reply_to=joke)
    await until(lambda: joke.emoji if flag else "getChat" in server.calls)
    await asyncio.sleep(0.05)
    assert (joke.emoji, friends.replies) == (flag, [])


async def test_only_admins_change_settings_and_a_double_tap_is_harmless(group, ada, ben):
    assert "Only an admin" in (await group.ask(ben, "/settings")).text
    panel = await group.ask(ada, "/settings")
    group.press(ada, panel, "Style")
    await until(lambda: "Back" in panel.buttons)
    assert "Only an admin" in (await group.press(ben, panel, "Usual heat: dry").answered()).pop_up
    for query in [group.press(ada, panel, "Usual heat: dry") for _ in range(2)]:
        assert (await query.answered()).pop_up is None
    await until(lambda: "Usual heat: spicy" in panel.buttons and group.server.rejections)
    await group.ask(ada, "/help")
    assert len(group.replies) == 3


async def test_anonymous_admins_are_admins_and_channels_are_not(group):
    as_group = {"sender_chat": group.description}
    as_channel = {"sender_chat": {"id": -1009, "type": "channel", "title": "News"}}
    assert "Laugh flags" in (await group.ask(ANONYMOUS_ADMIN, "/settings", **as_group)).text
    assert "Only an admin" in (await group.ask(CHANNEL_STAND_IN, "/settings", **as_channel)).text
    assert "your own account" in (await group.ask(ANONYMOUS_ADMIN, "/optin", **as_group)).text
    group.photo(CHANNEL_STAND_IN, RED, "/roast", **as_channel)
    assert (await group.next_reply()).text == "roast 1"
    assert "anonymous poster" in (await group.ask(CHANNEL_STAND_IN, "/roast", **as_channel)).text


async def test_topics_are_separate_and_their_creation_notice_is_no_reply(server, friends, ada, ben, inference):
    inference.delay = 0.1
    pets, food = friends.open_topic(ada, "Pets"), friends.open_topic(ada, "Food")
    photo = friends.photo(ben, RED, topic=pets)
    friends.photo(ben, BLUE, topic=food)
    friends.delete(photo)
    reply = await friends.ask(ada, "/poem", topic=pets)
    assert (reply.text, reply.topic, inference.requests[0].picture) == ("poem 1", pets, RED)
    assert [topic for _, topic in friends.typing] == [pets]
    assert "don't see a recent picture" in (await friends.ask(ada, "/poem")).text
    assert server.rejections == []


async def test_edits_repeats_and_other_bots_commands_get_no_reply(server, friends, ada, inference):
    friends.photo(ada, RED)
    friends.say(ada, "/roast@otherbot")
    friends.edit(friends.say(ada, "hello"), "/roast")
    command = friends.say(ada, "/roast")
    server.repeat_last_update()
    reply = await friends.next_reply()
    friends.edit(command, "/poem")
    friends.press(ada, reply, "Another")
    await until(lambda: reply.text == "roast 2")
    server.repeat_last_update()
    await server.delivered()
    await friends.ask(ada, "/help")
    assert (reply.text, len(friends.replies), len(inference.requests)) == ("roast 2", 2, 1)


async def test_an_edit_changes_what_is_ranked(friends, ada, ben):
    message = friends.say(ben, "a jole")
    friends.edit(message, "a joke")
    assert (await friends.ask(ada, "/funniest")).reply_to is message


async def test_settings_and_consent_follow_a_group_that_becomes_a_supergroup(server, connection, ada, ben, turn_on):
    group = server.group(basic=True)
    group.admins.append(ada)
    await group.ask(ben, "/optin")
    await turn_on(group, "automatic hashtags")
    supergroup = group.upgrade(ada)
    supergroup.photo(ben, RED)
    assert (await supergroup.next_reply()).text == "#Cat #GoldenHour"


async def test_a_reply_follows_an_upgrade_that_it_had_not_heard_of(server, connection, ada):
    group = server.group(basic=True)
    group.say(ada, "/optin")
    supergroup = group.upgrade(ada, announce=False)
    assert "You're in" in (await supergroup.next_reply()).text
    supergroup.say(ada, "a joke")
    assert "ranked 1 message" in (await supergroup.ask(ada, "/funniest")).text


async def test_removing_the_bot_deletes_the_chats_data(friends, ada, ben, turn_on):
    await turn_on(friends, "laugh flags")
    friends.set_bot_membership(ada, False)
    friends.set_bot_membership(ada, True)
    assert "Hello" in (await friends.next_reply()).text
    assert "Laugh flags: off" in (await friends.ask(ada, "/settings")).text
    friends.photo(ben, RED)
    assert "Go ahead" in (await friends.ask(ada, "/roast")).buttons
