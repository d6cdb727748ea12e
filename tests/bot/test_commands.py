import pytest
from hypothesis import given
from hypothesis import strategies as st

from deadpan.bot.commands import COMMANDS, check_renamed, parse, rename_in, take_choice
from deadpan.bot.events import NOBODY, Chat, Command, Place
from deadpan.inference.types import HEATS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/roast", ("roast", "")),
        ("/Roast@deadpanbot  the sofa ", ("roast", "the sofa")),
        ("/start", ("help", "")),
        ("/roast@OtherBot", None),
        ("/roasted", None),
        ("try /roast", None),
    ],
)
def test_parse(text, expected):
    assert parse(text, "DeadpanBot") == expected


@given(st.sampled_from(list(COMMANDS)), st.text())
def test_any_argument_comes_through(name, argument):
    assert parse(f"/{name} {argument}") == (name, argument.strip())


@given(st.text() | st.from_regex(r"/\w{0,8}(@\w{0,3})?(\s.{0,9})?", fullmatch=True))
def test_any_text_is_one_of_the_commands_or_none(text):
    parsed = parse(text, "bot", {"start": ""})
    assert parsed is None or (parsed[0] in COMMANDS and text.strip().endswith(parsed[1]))


@given(st.permutations([*COMMANDS, "dp_1", "dp_2"]))
def test_after_any_renaming_a_reply_names_the_command_that_works(new_names):
    renamed = check_renamed(dict(zip(COMMANDS, new_names, strict=False)))
    for name in COMMANDS:
        assert parse(rename_in(f"/{name}", renamed), "", renamed) == (name, "")
    assert all(parse(f"/{unused}", "", renamed) is None for unused in new_names[len(COMMANDS) :])


@given(st.sampled_from(["", *HEATS]), st.lists(st.text("abc,:", min_size=1)))
def test_a_keyword_is_taken_and_every_other_word_is_kept(keyword, words):
    command = Command("1", Place(Chat("test", "1")), NOBODY, "roast", "  ".join([keyword.upper(), *words]))
    assert take_choice(command, HEATS, "usual") == (keyword or "usual", " ".join(words))
