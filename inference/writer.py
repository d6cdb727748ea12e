"""The language model that writes roasts and poems, with its adapter merged in."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig

from deadpan.inference.attention import branch_layout
from deadpan.inference.backbones import Checkpoint, load_tokenizer, locate
from deadpan.inference.contest import Prompt, Sampling, Steer
from deadpan.inference.decoder import Decoder
from deadpan.inference.guessing import load_idioms
from deadpan.inference.merging import LinearFactory
from deadpan.inference.prompts import LEAD_END
from deadpan.inference.runtime import Runtime
from deadpan.inference.sampling import Sampler, Samples


@dataclass(frozen=True)
class Drafts:
    """One prompt's continuations, each a lead and a reply. `states` and `surprisals` are padded."""

    texts: list[str]
    states: Tensor
    """The writer's middle state at each token, which is what the judge reads."""
    surprisals: Tensor
    spans: Tensor
    """The token at which each reply starts, and the one before which it ends."""

    def only(self, rows: list[int]) -> Self:
        return type(self)([self.texts[row] for row in rows], self.states[rows], self.surprisals[rows], self.spans[rows])


Score = Callable[[Drafts], Tensor]


class Writer:
    def __init__(self, backbone: str, runtime: Runtime, linear: LinearFactory) -> None:
        config = AutoConfig.from_pretrained(locate(backbone))
        self.decoder = Decoder(config, Checkpoint(backbone), runtime, linear=linear)
        self.start: int = config.bos_token_id
        self.end: int = config.eos_token_id
        self.tokenizer = load_tokenizer(backbone)
        self.tokenizer.encode_special_tokens = True  # A control token typed by a member stays text.
        pieces = self.tokenizer.get_vocab()
        self._lead_ends = {token for piece, token in pieces.items() if LEAD_END in piece}
        self.sampler = Sampler(self.decoder, self.end, load_idioms("writer", pieces), self._lead_ends)

    def encode(self, text: str) -> list[int]:
        tokens: list[int] = self.tokenizer.encode(text, add_special_tokens=False).ids
        return tokens

    def prompt(self, text: str, seed: int, steer: Steer | None = None, openings: Sequence[str] = ()) -> Prompt:
        tokens = [self.start, *self.encode(text)]
        return Prompt(self.decoder.embed(tokens), seed, steer, openings=list(map(self.encode, openings)), tokens=tokens)

    def write(self, prompts: Sequence[Prompt], sampling: Sampling, scores: Sequence[Score] = ()) -> list[Drafts]:
        """For each prompt, the distinct continuations that came to an end. Its score picks those worth finishing."""
        appraisers = [functools.partial(self._appraise, score) for score in scores]
        found = []
        for samples in self.sampler.sample(prompts, sampling, appraisers):
            drafts = self._drafts(samples)
            distinct = {text: row for row, text in enumerate(drafts.texts) if text and samples.finished[row]}
            found.append(drafts.only(list(distinct.values())))
        return found

    def _appraise(self, score: Score, samples: Samples) -> Tensor:
        return score(self._drafts(samples))

    def _drafts(self, samples: Samples) -> Drafts:
        texts = [self.tokenizer.decode(tokens) for tokens in samples.tokens]
        return Drafts(texts, samples.states, samples.surprisals, self._spans(samples.tokens))

    @torch.inference_mode()
    def read(self, prompt: str, texts: Sequence[str]) -> Drafts:
        """The drafts that `write` would have given for these continuations."""
        head, branches = [self.start, *self.encode(prompt)], [self.encode(text) for text in texts]
        lengths, tokens = [len(branch) for branch in branches], [token for branch in branches for token in branch]
        final, middle = self.decoder(self.decoder.embed(head + tokens), *branch_layout(len(head), lengths))
        before = [torch.cat([final[len(head) - 1, None], own[:-1]]) for own in final[len(head) :].split(lengths)]
        logits = self.decoder.head(torch.cat(before)).float()
        surprisals = F.cross_entropy(logits, torch.tensor(tokens, device=logits.device), reduction="none")
        padded = [pad_sequence(list(flat.split(lengths)), True) for flat in (middle[len(head) :], surprisals)]
        return Drafts(list(texts), padded[0], padded[1], self._spans(branches))

    def _spans(self, branches: Sequence[Sequence[int]]) -> Tensor:
        starts = [next((at + 1 for at, token in enumerate(one) if token in self._lead_ends), 0) for one in branches]
        return torch.tensor([starts, [len(one) for one in branches]], device=self.decoder.runtime.device).T
