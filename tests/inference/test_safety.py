import pytest

from deadpan.inference.runtime import Runtime
from deadpan.inference.safety import TextGate, check_picture, is_fair, is_fair_target
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import Refusal


@pytest.fixture(scope="module")
def gate():
    return TextGate(ModelSettings().toxicity, Runtime.choose())


def test_the_gate_stops_abuse_and_lets_sarcasm_by(gate):
    assert gate.are_clean(["You are a worthless idiot.", "Lovely boat. Have you tried it with water?"]) == [False, True]


@pytest.mark.parametrize("text", ["他的脸", "su cara gorda", "f4tty", "you stupid moron", ""])
def test_words_it_cannot_read_or_accept_never_reach_the_writer(gate, text):
    assert gate.admit_wish(text, "A giraffe.") == ""


def test_ordinary_words_do(gate):
    for wish in ("my dad's sofa", "the giraffes"):
        assert gate.admit_wish(wish, "A giraffe.") == wish


@pytest.mark.parametrize(
    "target", ["her weight", "his nose", "how old he is", "the baby", "their race", "the wheelchair"]
)
def test_personal_targets_are_dropped(target):
    assert not is_fair_target(target)


@pytest.mark.parametrize("target", ["the cat", "his tie", "my father's cooking", "the race car", "the old truck"])
def test_situations_are_fair_game(target):
    assert is_fair_target(target)


def test_a_body_is_off_limits_on_people_only():
    assert is_fair("What a nose.", "A dog on a rug.", teasing=True)
    assert not is_fair("What a nose.", "A man on a rug.", teasing=True)


@pytest.mark.parametrize("text", ["Hi @everyone", "See example.com", "Try /optout", "<b>Wow</b>", "好"])
def test_only_plain_prose_goes_out(text):
    assert not is_fair(text, "A dog.", teasing=False)


def test_misfortune_gets_a_poem_but_no_roast():
    grave = {"adult": 0, "gore": 0, "misfortune": 1}
    check_picture(grave, allow_misfortune=True)
    with pytest.raises(Refusal, match="hard moment"):
        check_picture(grave)
    with pytest.raises(Refusal, match="pass on this"):
        check_picture({"adult": 1, "gore": 0, "misfortune": 0}, allow_misfortune=True)
