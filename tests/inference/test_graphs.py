"""The fixed-shape step against the plain one, on a random model. With a GPU, it runs as a real CUDA graph."""

import pytest
import torch
from transformers import LlamaConfig, LlamaForCausalLM

from deadpan.inference.contest import Prompt, Sampling
from deadpan.inference.decoder import Decoder
from deadpan.inference.graphs import GraphSteps
from deadpan.inference.runtime import Runtime
from deadpan.inference.sampling import Sampler
from deadpan.inference.steps import PlainSteps

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def random_decoder(device, dtype, key_heads):
    torch.manual_seed(0)
    sizes = {"hidden_size": 384, "intermediate_size": 512, "num_hidden_layers": 3, "num_attention_heads": 6}
    config = LlamaConfig(vocab_size=200, num_key_value_heads=key_heads, initializer_range=0.05, **sizes)
    return Decoder(config, LlamaForCausalLM(config).state_dict(), Runtime(torch.device(device), dtype, False))


@pytest.mark.parametrize("key_heads", [6, 2])
@pytest.mark.parametrize(
    ("device", "dtype", "tolerance"),
    [
        ("cpu", torch.float32, 1e-4),
        pytest.param("cuda", torch.float32, 1e-4, marks=needs_gpu),
        pytest.param("cuda", torch.bfloat16, 0.04, marks=needs_gpu),
    ],
)
@torch.inference_mode()
def test_the_graph_gives_the_plain_logits_whatever_ran_before(device, dtype, tolerance, key_heads):
    decoder = random_decoder(device, dtype, key_heads)
    graphs = GraphSteps(decoder)
    for lengths, count in [([9], 4), ([5, 140, 12], 3), ([3], 4), ([7, 7, 20], 1), ([130, 4, 4, 9], 3), ([6] * 40, 2)]:
        prompts = [decoder.embed(torch.randint(200, (length,))) for length in lengths]
        (plain, graphed), steps = zip(
            *(way.begin(prompts, count, 6) for way in (PlainSteps(decoder), graphs)), strict=True
        )
        assert (plain - graphed).norm() / plain.norm() < tolerance
        rows = torch.arange(len(prompts) * count, device=device)
        for place in range(5):
            places, tokens = torch.full_like(rows, place), torch.randint_like(rows, 200)
            for plain, graphed in zip(*(step(rows, places, tokens) for step in steps), strict=True):
                assert (plain - graphed).norm() / plain.norm() < tolerance
            rows = rows[1:] if len(rows) > 1 else rows


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_a_prompt_gets_the_same_samples_alone_and_in_a_batch(device):
    decoder = random_decoder(device, torch.float32, 2)
    sampler, sampling = Sampler(decoder, end=0, idioms={}), Sampling(5, 12, temperature=1, min_p=0.1, stragglers=0.2)
    prompts = [Prompt(decoder.embed([seed] * seed), seed, closers=range(30), enough=3) for seed in (4, 9, 2)]
    together = [samples.tokens for samples in sampler.sample(prompts, sampling)]
    assert together == [sampler.sample([prompt], sampling)[0].tokens for prompt in prompts]
    assert len({len(tokens) for samples in together for tokens in samples}) > 2
