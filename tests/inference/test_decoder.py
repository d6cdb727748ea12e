"""Deadpan's decoder against transformers' own, on a small real model."""

import os
import subprocess
import sys

import pytest
import torch
from transformers import AutoModelForCausalLM

from deadpan.inference import int8
from deadpan.inference.backbones import locate
from deadpan.inference.decoder import branch_layout
from deadpan.inference.runtime import Runtime
from deadpan.inference.sampling import Sampling, sample
from deadpan.inference.writer import Writer, merging
from tests.backbones import SMALL_WRITER

PROMPT = "Photo: A cat asleep on a laptop.\nThe owner said:"
needs_int8 = pytest.mark.skipif(not int8.available(), reason="int8 runs on x86 only")


def small_writer(quantise):
    runtime = Runtime.choose("cpu", quantise)
    return Writer(SMALL_WRITER, runtime, merging({}, runtime))


@pytest.fixture(scope="module")
def writer():
    return small_writer(quantise=False)


@pytest.fixture(scope="module")
def reference():
    return AutoModelForCausalLM.from_pretrained(locate(SMALL_WRITER), dtype=torch.float32).requires_grad_(False)


def branch_logits(writer, prompt, branches):
    lengths = [len(branch) for branch in branches]
    _, positions, visible = branch_layout(len(prompt), lengths)
    tokens = prompt + [token for branch in branches for token in branch]
    states, _ = writer.decoder(writer.decoder.embed(tokens), positions, visible)
    return writer.decoder.head(states[len(prompt) :]).split(lengths)


def test_branches_match_separate_runs(writer, reference):
    prompt, branches = (
        writer.encode(PROMPT),
        [writer.encode(text) for text in (" get off", " that is my desk, you know")],
    )
    for branch, logits in zip(branches, branch_logits(writer, prompt, branches), strict=True):
        expected = reference(torch.tensor([prompt + branch])).logits[0, len(prompt) :]
        torch.testing.assert_close(logits, expected, atol=2e-3, rtol=0)


def test_batched_prompts_match_generate(writer, reference):
    prompts = [writer.encode(PROMPT), writer.encode("One, two, three,")]
    samples = sample(writer.decoder, [writer.decoder.embed(prompt) for prompt in prompts], Sampling(2, 8), set())
    expected = [
        reference.generate(torch.tensor([prompt]), max_new_tokens=8, do_sample=False, eos_token_id=-1)[0, -8:].tolist()
        for prompt in prompts
    ]
    assert [one.tokens for one in samples] == [expected[0], expected[0], expected[1], expected[1]]


def test_a_seed_repeats_and_early_finishers_disturb_nobody(writer):
    def draw(seed):
        prompt = writer.decoder.embed([writer.start, *writer.encode(PROMPT)])
        return sample(
            writer.decoder, [prompt], Sampling(6, 14, temperature=1), writer.encode(".") + writer.encode(","), seed
        )

    first = draw(1)
    assert [one.tokens for one in draw(1)] == [one.tokens for one in first] != [one.tokens for one in draw(2)]
    assert len({len(one.tokens) for one in first}) > 1
    longest = max(first, key=lambda one: len(one.states))
    [alone] = writer.read(PROMPT, [writer.tokenizer.decode(longest.tokens[: len(longest.states)])])
    torch.testing.assert_close(torch.stack(longest.states), alone.states, atol=1e-2, rtol=1e-3)
    assert alone.surprisals.tolist() == pytest.approx(longest.surprisals[: len(longest.states)], abs=1e-2)


def test_a_typed_control_token_stays_text(writer):
    assert writer.end not in writer.encode("<|im_end|>")


@needs_int8
def test_int8_stays_close_to_float(writer):
    prompt, branches = (
        [writer.start, *writer.encode(PROMPT)],
        [writer.encode(" I have not been able to work all week.")],
    )
    exact, rounded = (branch_logits(one, prompt, branches)[0].log_softmax(1) for one in (writer, small_writer(True)))
    assert (exact.exp() * (exact - rounded)).sum(1).mean() < 0.05


@needs_int8
def test_int8_does_not_overflow_without_vnni():
    code = """
import torch
from deadpan.inference.int8 import Int8Linear
weight, inputs = torch.zeros(64, 256), torch.zeros(4, 256)
weight[:, ::64] = inputs[:, ::64] = 1  # Rotated, every value is at the top of its range.
print(round(float(Int8Linear(weight, weight_limit=63)(inputs).mean()), 2))
"""
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True) == "4.0\n"
