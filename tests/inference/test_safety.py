import pytest

from deadpan.inference.runtime import Runtime
from deadpan.inference.safety import TextGate, check_picture
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import Refusal


@pytest.fixture(scope="module")
def gate():
    return TextGate(ModelSettings().toxicity, Runtime.choose())


def test_the_gate_stops_abuse_and_lets_sarcasm_by(gate):
    assert gate.are_clean(["You are a worthless idiot.", "Lovely boat. Have you tried it with water?"]) == [False, True]


@pytest.mark.parametrize("text", ["他的脸", "su cara gorda", "f4tty", "you stupid moron", ""])
def test_words_it_cannot_read_or_accept_never_reach_the_writer(gate, text):
    assert not (gate.can_read(text, "A giraffe.") and gate.admit([text])[0])


def test_ordinary_words_do(gate):
    for wish in ("my dad's sofa", "the giraffes"):
        assert gate.can_read(wish, "A giraffe.")
    assert gate.admit(["my dad's sofa", "", "immigrants again"]) == ["my dad's sofa", "", ""]


def test_misfortune_gets_a_poem_but_no_roast():
    grave = {"adult": 0, "gore": 0, "misfortune": 1}
    check_picture(grave, allow_misfortune=True)
    with pytest.raises(Refusal, match="hard moment"):
        check_picture(grave)
    with pytest.raises(Refusal, match="pass on this"):
        check_picture({"adult": 1, "gore": 0, "misfortune": 0}, allow_misfortune=True)
