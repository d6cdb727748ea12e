"""The language model that writes roasts and poems, with its adapter merged in."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import AutoConfig

from deadpan.inference.backbones import Checkpoint, load_tokenizer, locate
from deadpan.inference.decoder import Decoder, LinearFactory, branch_layout
from deadpan.inference.runtime import Runtime
from deadpan.inference.sampling import Sample, Sampling, sample


@dataclass(frozen=True)
class Draft:
    text: str
    states: Tensor
    """The writer's middle state at each token, which is what the judge reads."""
    surprisals: Tensor


def merging(adapter: Mapping[str, Tensor], runtime: Runtime) -> LinearFactory:
    def build(name: str, weight: Tensor) -> nn.Module:
        if f"{name}.up" in adapter:
            weight = weight.float().addmm_(adapter[f"{name}.up"].T, adapter[f"{name}.down"])
        return runtime.linear(weight)

    return build


class Writer:
    def __init__(self, backbone: str, runtime: Runtime, linear: LinearFactory) -> None:
        config = AutoConfig.from_pretrained(locate(backbone))
        self.decoder = Decoder(config, Checkpoint(backbone), runtime, linear=linear)
        self.start: int = config.bos_token_id
        self.end: int = config.eos_token_id
        self.tokenizer = load_tokenizer(backbone)
        self.tokenizer.encode_special_tokens = True  # A control token typed by a member stays text.

    def encode(self, text: str) -> list[int]:
        tokens: list[int] = self.tokenizer.encode(text, add_special_tokens=False).ids
        return tokens

    def write(
        self, prompt: str, sampling: Sampling, seed: int, steer: Callable[[Sample, Tensor], None] | None = None
    ) -> list[Draft]:
        """The distinct continuations that came to an end."""
        embedded = self.decoder.embed([self.start, *self.encode(prompt)])
        samples = sample(self.decoder, [embedded], sampling, {self.end}, seed, steer)
        finished = {self.tokenizer.decode(one.tokens): one for one in samples if one.finished and one.tokens}
        return [
            Draft(text, torch.stack(one.states).float().cpu(), torch.tensor(one.surprisals))
            for text, one in finished.items()
        ]

    @torch.inference_mode()
    def read(self, prompt: str, texts: Sequence[str]) -> list[Draft]:
        """The drafts that `write` would have given for these continuations."""
        head, branches = [self.start, *self.encode(prompt)], [self.encode(text) for text in texts]
        _, positions, visible = branch_layout(len(head), [len(branch) for branch in branches])
        tokens = head + [token for branch in branches for token in branch]
        final, middle = self.decoder(self.decoder.embed(tokens), positions, visible)
        drafts, start = [], len(head)
        for text, branch in zip(texts, branches, strict=True):
            end = start + len(branch)
            logits = self.decoder.head(final[[len(head) - 1, *range(start, end - 1)]]).float().cpu()
            surprisals = F.cross_entropy(logits, torch.tensor(branch), reduction="none")
            drafts.append(Draft(text, middle[start:end].float().cpu(), surprisals))
            start = end
        return drafts
