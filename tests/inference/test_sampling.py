"""The shortcuts in drawing samples, on a small real model: guessing ahead, and narrowing the field."""

import json
from dataclasses import replace

import pytest
import torch

from deadpan.inference import guessing
from deadpan.inference.contest import Sampling
from deadpan.inference.merging import Merging
from deadpan.inference.runtime import Runtime
from deadpan.inference.sampling import Sampler
from deadpan.inference.writer import Writer
from tests.backbones import SMALL_WRITER

PROMPT = "Photo: A grey cat asleep on a warm laptop.\nA poem about the photo"
SAMPLING = Sampling(6, 20, temperature=0.8, min_p=0.1, cooling=0.5)


@pytest.fixture(scope="module")
def writer():
    runtime = Runtime.choose("cpu", quantise=False)
    return Writer(SMALL_WRITER, runtime, Merging({}, runtime))


@pytest.fixture
def passes(writer):
    """How many tokens each pass through the model computes."""
    sizes = []
    with writer.decoder.register_forward_pre_hook(lambda _, inputs: sizes.append(len(inputs[0]))):
        yield sizes


def assert_same(one, other, rows):
    for row in rows:
        assert (one.tokens[row], one.finished[row]) == (other.tokens[row], other.finished[row])
        fed = len(one.tokens[row]) - 1
        torch.testing.assert_close(one.states[row, :fed], other.states[row, :fed], atol=1e-2, rtol=1e-3)
        torch.testing.assert_close(one.surprisals[row, :fed], other.surprisals[row, :fed], atol=1e-2, rtol=0)


def test_guessing_saves_passes_and_changes_no_sample(writer, passes, monkeypatch):
    def never_twice_running(tokens, logits):
        logits[tokens[-2:]] = -torch.inf

    prompts = [
        writer.prompt(PROMPT, 1, openings=[":\nA grey cat asleep on", ":\nThe warm laptop"]),
        replace(writer.prompt("One, two, three, one, two, three,", 2, never_twice_running), closers=writer.encode(".")),
    ]
    for prompt in prompts:
        passes.clear()
        [guessed] = writer.sampler.sample([prompt], replace(SAMPLING, count=3))
        passes_with_guesses = len(passes)
        passes.clear()
        with monkeypatch.context() as patch:
            patch.setattr(writer.sampler.steps, "takes_guesses", False)
            [plain] = writer.sampler.sample([prompt], replace(SAMPLING, count=3))
        assert_same(guessed, plain, range(3))
        assert passes_with_guesses < len(passes)


def test_wrong_guesses_neither_show_nor_overflow_the_cache(writer, passes):
    size, greedy = len(writer.decoder.embeddings), Sampling(1, 20)
    [junk] = writer.encode(" zinc")
    prompt = writer.prompt(PROMPT, 0)
    [misled] = Sampler(writer.decoder, -1, {(token,): (1, junk) for token in range(size)}).sample([prompt], greedy)
    assert sum(passes) > 150
    assert_same(misled, Sampler(writer.decoder, -1, {}).sample([prompt], greedy)[0], [0])
    assert len(misled.tokens[0]) == 20


def test_heats_drop_the_worst_samples_and_leave_the_rest_as_they_were(writer):
    sampler, prompt = Sampler(writer.decoder, -1, {}), writer.prompt(PROMPT, 3)
    sampling, lengths = replace(SAMPLING, count=8, heats=(4, 8, 12, 16)), []

    def later_is_better(samples):
        lengths.append({len(tokens) for tokens in samples.tokens[-4:]})
        return torch.arange(8.0)

    [narrowed], [whole] = sampler.sample([prompt], sampling, [later_is_better]), sampler.sample([prompt], sampling)
    assert lengths == [{4}, {8}, {12}, {16}]
    assert [len(tokens) == 20 for tokens in narrowed.tokens] == [False] * 4 + [True] * 4
    assert_same(narrowed, whole, range(4, 8))

    [steered] = sampler.sample([replace(prompt, steer=lambda *_: None)], sampling, [later_is_better])
    assert_same(steered, whole, range(8))


def test_a_backbone_uses_the_idioms_that_it_can_spell():
    assert json.loads(guessing.IDIOMS.read_bytes())["describer"]["Ġin Ġfront"][1] == "Ġof"
    idioms = guessing.load_idioms("describer", {"Ġin": 1, "Ġfront": 2, "Ġof": 3})
    assert idioms[1, 2][1] == 3
    assert {token for _, token in idioms.values()} <= {1, 2, 3}
