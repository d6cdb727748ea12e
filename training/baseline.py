"""What a user would do instead: the same writer, untrained, with a few examples in a chat prompt, and one sample."""

import random
from collections.abc import Sequence

from deadpan.inference.contest import Sampling
from deadpan.inference.drafter import SAMPLING, Order, reply_in
from deadpan.inference.merging import Merging
from deadpan.inference.runtime import Runtime
from deadpan.inference.writer import Writer
from deadpan.training.examples import load_rounds

SHOTS = 4
BATCH = 6
INSTRUCTIONS = {
    "roast": "Reply to each photo with one short, sarcastic, friendly roast of the situation.",
    "poem": "Reply to each photo with a short free-verse poem of four or five lines, built on one vivid comparison.",
}


def _turn(prompt: str) -> str:
    return f"<|im_start|>user\n{prompt.strip()}<|im_end|>\n<|im_start|>assistant\n"


class Baseline:
    def __init__(self, backbone: str, runtime: Runtime) -> None:
        self._writer = Writer(backbone, runtime, Merging({}, runtime))
        self._writer.tokenizer.encode_special_tokens = False
        self._corpus = [group for group in load_rounds()[-1] if group.source.count("\n") == 1]

    def _prompt(self, order: Order) -> str:
        cue = Order(order.scene, 0, order.heat, order.form).cue
        examples = [(group.source, one) for group in self._corpus for one in group.references if one.cue == cue]
        shots = random.Random(0).sample(examples, SHOTS)
        shown = "".join(f"{_turn(prompt)}{reply_in(branch.text)}<|im_end|>\n" for prompt, branch in shots)
        asked = order.scene.prompt() + (f"Make it about: {order.wish}" if order.wish else "")
        return f"system\n{INSTRUCTIONS[order.kind]}<|im_end|>\n{shown}{_turn(asked)}"

    def write(self, orders: Sequence[Order]) -> list[str]:
        """A reply that runs past the length limit is cut there."""
        prompts = [self._writer.prompt(self._prompt(order), order.seed) for order in orders]
        sampling = Sampling(1, SAMPLING["poem"].max_tokens, temperature=0.7, min_p=0.08)
        return [
            self._writer.tokenizer.decode(samples.tokens[0]).strip()
            for start in range(0, len(prompts), BATCH)
            for samples in self._writer.sampler.sample(prompts[start : start + BATCH], sampling)
        ]
