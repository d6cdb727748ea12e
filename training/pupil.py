"""The served writer with a trainable adapter, as a policy."""

from collections.abc import Mapping, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from deadpan.inference import weightfile
from deadpan.inference.attention import branch_layout
from deadpan.inference.writer import Writer
from deadpan.training.lora import Adapters
from deadpan.training.policy import Branch, Reading
from deadpan.training.recipe import Run

RANK = 12
FIRST_ADAPTED_LAYER = 6  # No gradient has to reach the layers below, which saves an eighth of the time.


class Pupil:
    def __init__(self, run: Run) -> None:
        torch.manual_seed(0)
        # With plain attention left in bfloat16, it is twice as fast on a CPU as the fused kind.
        torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp(True)
        self._run = run
        self.adapters = Adapters(RANK, FIRST_ADAPTED_LAYER, run.runtime)
        self.writer = Writer(run.models.writer, run.runtime, self.adapters)

    def lay_out(self, prompt: str, branches: Sequence[Branch]) -> tuple[list[int], list[range]]:
        """The prompt's tokens followed by every branch's, and where each branch lies."""
        tokens, spans = [self.writer.start, *self.writer.encode(prompt)], []
        for branch in branches:
            start = len(tokens)
            tokens += self.writer.encode(branch.cue) + self.writer.encode(branch.text)
            spans.append(range(start, len(tokens)))
        return tokens, spans

    def read(self, sources: Sequence[str], branches: Sequence[Sequence[Branch]]) -> list[Reading]:
        with self._run.runtime.in_cpu_bfloat16(), sdpa_kernel(SDPBackend.MATH):
            return list(map(self._read, sources, branches))

    def _read(self, prompt: str, branches: Sequence[Branch]) -> Reading:
        decoder, (tokens, spans) = self.writer.decoder, self.lay_out(prompt, branches)
        positions, visible = branch_layout(spans[0].start, [len(span) for span in spans])
        final, middle = decoder(decoder.embed(tokens), positions, visible)
        learnt = [[*self.writer.encode(branch.text), self.writer.end] for branch in branches]
        rows = [row for span, targets in zip(spans, learnt, strict=True) for row in span[-len(targets) :]]
        logits = decoder.head(final[rows]).float()
        targets = torch.tensor([token for some in learnt for token in some], device=logits.device)
        log_odds = -F.cross_entropy(logits, targets, reduction="none")
        embeddings = torch.stack([middle[span.start : span.stop].mean(0) for span in spans])
        return Reading(log_odds.split([len(some) for some in learnt]), middle[spans[0].start - 1], embeddings)

    def save(self, name: str, extras: Mapping[str, Tensor]) -> None:
        weightfile.save(self._run.output(name), self.adapters.export() | dict(extras), self._run.models.writer)
