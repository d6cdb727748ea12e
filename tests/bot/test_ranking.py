import asyncio
import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deadpan.bot.events import Chat, Message, Person, Place
from deadpan.bot.laughter import is_laughing_emoji
from deadpan.bot.memory import PAUSE_BETWEEN_CONVERSATIONS
from deadpan.bot.ranking import rank, split_conversations
from deadpan.inference.laughter import is_hearty, is_laugh
from tests.scripted import ScriptedInference

PLACE = Place(Chat("test", "1"))


def ranked(*lines):
    """Each line is a speaker, a text and optional fields."""
    messages = [
        Message(str(index), PLACE, Person(speaker, speaker, speaker == "bot"), 0, text, **dict(*fields))
        for index, (speaker, text, *fields) in enumerate(lines)
    ]
    return asyncio.run(rank(messages, ScriptedInference()))


@pytest.mark.parametrize(
    "text",
    [
        "lol",
        "LMAOOO",
        "hahaha stop it",
        "😂😂",
        "💀",
        "哈哈哈",
        "2333",
        "jajaja",
        "kkkk",
        "ㅋㅋㅋ",
        "www",
        "хаха",
        ":joy:",
    ],
)
def test_laughs(text):
    assert is_laugh(text)


@pytest.mark.parametrize(
    "text",
    ["lollipop", "www.example.org", "room 233", "ha", "😭", "", "lol I missed the bus and then it rained all day"],
)
def test_not_laughs(text):
    assert not is_laugh(text)


def test_custom_emoji_are_known_by_name():
    assert all(map(is_laughing_emoji, ["🤣", "KEKW", "pepeLaugh"]))
    assert not any(map(is_laughing_emoji, ["👍", "joystick", "lollipop", ""]))


def test_laughter_credits_its_cause_by_position_and_by_link():
    assert ranked(("a", "one"), ("b", "two"), ("a", "lol"), ("c", "haha")).funny == [1]
    assert ranked(("a", "one"), ("b", "two"), ("c", "lol", {"reply_to": "0"})).funny == [0]


def test_laughing_at_oneself_a_command_or_a_bot_counts_for_nothing():
    assert not ranked(("a", "one"), ("a", "lol")).funny
    assert not ranked(("a", "one"), ("b", "/roast"), ("c", "lol")).funny
    assert not ranked(("a", "one"), ("bot", "a joke", {"laughs": 3}), ("c", "lol")).funny


def test_a_flag_needs_a_clear_case():
    assert ranked(("a", "a joke"), ("b", "ok")).flagged is None
    assert ranked(("a", "a joke"), ("b", "lol")).flagged == 0
    assert ranked(("a", "one", {"laughs": 1}), ("b", "two", {"laughs": 2})).flagged == 1


def test_a_polite_laugh_is_told_from_a_hearty_one():
    assert not is_hearty("haha thanks")
    assert all(map(is_hearty, ["HAHA thanks", "hahaha stop", "oh no 😂"]))


def test_a_laugh_reaches_its_cause_across_a_long_thread():
    filler = [("b", f"line {number}") for number in range(100)]
    assert ranked(*filler[:31], ("a", "one"), *filler, ("c", "lol", {"reply_to": "31"})).funny == [31]
    assert not ranked(("a", "one"), ("c", "lol", {"reply_to": "out of sight"})).funny


def test_bad_news_is_never_flagged_and_nor_is_its_neighbour():
    assert not ranked(("a", "my dog died", {"laughs": 9}), ("b", "lol")).funny
    assert not ranked(("a", "he died lol", {"pictures": [None], "laughs": 9})).funny
    assert ranked(("a", "my dog died"), ("b", "a joke", {"laughs": 9})).flagged is None


@given(
    st.lists(st.tuples(st.sampled_from(["a", "b", "bot"]), st.sampled_from(["lol", "a joke", "/x", ""]) | st.text()))
)
def test_every_message_is_ranked_once_and_a_laugh_never_wins(lines):
    ranking = ranked(*lines)
    assert sorted(ranking.order) == list(range(len(lines)))
    assert ranking.funny == ranking.order[: len(ranking.funny)]
    assert not any(is_laugh(lines[index][1]) or lines[index][0] == "bot" for index in ranking.funny)


@given(st.lists(st.sampled_from([0, 1, PAUSE_BETWEEN_CONVERSATIONS, PAUSE_BETWEEN_CONVERSATIONS + 1])))
def test_conversations_part_at_long_pauses_and_nowhere_else(pauses):
    times = itertools.accumulate(pauses)
    messages = [Message(str(index), PLACE, Person("a", "a"), time) for index, time in enumerate(times)]
    conversations = list(split_conversations(messages))
    assert list(itertools.chain(*conversations)) == messages
    starts = [index for index, pause in enumerate(pauses) if not index or pause > PAUSE_BETWEEN_CONVERSATIONS]
    assert [int(conversation[0].id) for conversation in conversations] == starts
