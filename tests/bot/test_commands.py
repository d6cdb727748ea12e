import pytest
from hypothesis import given
from hypothesis import strategies as st

from deadpan.bot.commands import COMMANDS, parse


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
