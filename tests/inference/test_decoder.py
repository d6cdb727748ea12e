"""Deadpan's decoder against transformers' own, on a small real model."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from transformers import AutoModelForCausalLM

from deadpan.inference import int8
from deadpan.inference.attention import branch_layout
from deadpan.inference.backbones import locate
from deadpan.inference.contest import Prompt, Sampling
from deadpan.inference.merging import Merging
from deadpan.inference.runtime import Runtime
from deadpan.inference.sampling import choose_tokens
from deadpan.inference.writer import Writer
from tests.backbones import SMALL_WRITER

PROMPT = "Photo: A cat asleep on a laptop.\nThe owner said:"
needs_int8 = pytest.mark.skipif(not int8.available(), reason="int8 runs on x86 only")


def small_writer(quantise):
    runtime = Runtime.choose("cpu", quantise)
    return Writer(SMALL_WRITER, runtime, Merging({}, runtime))


@pytest.fixture(scope="module")
def writer():
    return small_writer(quantise=False)


@pytest.fixture(scope="module")
def reference():
    return AutoModelForCausalLM.from_pretrained(locate(SMALL_WRITER), dtype=torch.float32).requires_grad_(False)


def branch_logits(writer, prompt, branches):
    lengths = [len(branch) for branch in branches]
    positions, visible = branch_layout(len(prompt), lengths)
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
    samples = writer.sampler.sample([Prompt(writer.decoder.embed(prompt)) for prompt in prompts], Sampling(2, 8))
    for prompt, drawn in zip(prompts, samples, strict=True):
        expected = reference.generate(torch.tensor([prompt]), max_new_tokens=8, do_sample=False, eos_token_id=-1)
        assert drawn.tokens == expected[:, -8:].tolist() * 2


def test_a_seed_repeats_and_early_finishers_disturb_nobody(writer):
    def draw(seed):
        prompt = replace(writer.prompt(PROMPT, seed), closers=writer.encode(".") + writer.encode(","))
        return writer.sampler.sample([prompt], Sampling(6, 14, temperature=1))[0]

    first = draw(1)
    assert draw(1).tokens == first.tokens != draw(2).tokens
    assert len(set(map(len, first.tokens))) > 1
    row = max(range(6), key=lambda row: len(first.tokens[row]))
    length = len(first.tokens[row]) - 1
    alone = writer.read(PROMPT, [" a neighbour", writer.tokenizer.decode(first.tokens[row][:length])])
    torch.testing.assert_close(first.states[row, :length], alone.states[1], atol=1e-2, rtol=1e-3)
    torch.testing.assert_close(first.surprisals[row, :length], alone.surprisals[1], atol=1e-2, rtol=0)


def test_tokens_are_drawn_as_often_as_their_odds_say():
    logits, luck = torch.tensor([0.6, 0.01, 0.3, 0.09]).log().expand(990, -1), torch.arange(0.5, 990) / 990
    chosen = choose_tokens(logits, Sampling(1, 1, temperature=1, min_p=0.1), luck, torch.ones(990))
    assert chosen.bincount().tolist() == [600, 0, 300, 90]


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
