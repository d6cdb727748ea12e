"""Puts a picture into words with SmolVLM: what it shows, and what is printed in it."""

import re
from collections.abc import Callable, Sequence

import torch
from PIL import Image
from torch import Tensor
from transformers import AttentionInterface, AutoConfig
from transformers.models.idefics3.modeling_idefics3 import Idefics3Connector, Idefics3VisionTransformer

from deadpan.inference.backbones import Checkpoint, load_tokenizer, locate
from deadpan.inference.decoder import Decoder
from deadpan.inference.pictures import to_pixels
from deadpan.inference.runtime import Runtime
from deadpan.inference.sampling import Sample, Sampling, sample

QUESTION = "Write a detailed caption for this photo."
ENOUGH_TOKENS = 18
MAX_TOKENS = 40


def _bfloat16_attention(
    _module: object, queries: Tensor, keys: Tensor, values: Tensor, _mask: object, scaling: float, **_: object
) -> tuple[Tensor, None]:
    """torch's fused CPU attention is no faster in bfloat16. Plain products are, and one head fits the cache."""
    heads = zip((queries[0] * scaling).bfloat16(), keys[0].bfloat16(), values[0].bfloat16(), strict=True)
    attended = torch.stack([(query @ key.T).softmax(-1) @ value for query, key, value in heads], 1)
    return attended[None].to(queries.dtype), None


class Describer:
    def __init__(self, backbone: str, runtime: Runtime) -> None:
        config = AutoConfig.from_pretrained(locate(backbone))
        AttentionInterface.register("deadpan_bfloat16", _bfloat16_attention)
        config.vision_config._attn_implementation = "deadpan_bfloat16" if runtime.has_cpu_bfloat16 else "sdpa"
        checkpoint = Checkpoint(backbone)
        with torch.device("meta"):
            encoder, connector = Idefics3VisionTransformer(config.vision_config), Idefics3Connector(config)
        encoder.load_state_dict(checkpoint.under("model.vision_model."), assign=True)
        connector.load_state_dict(checkpoint.under("model.connector."), assign=True)
        self.runtime = runtime
        self.side: int = config.vision_config.image_size
        self.encoder = runtime.adopt(encoder, encoder.encoder)
        self.connector = runtime.adopt(connector, connector)
        self.decoder = Decoder(config.text_config, checkpoint, runtime, prefix="model.text_model.")
        self.tokenizer = load_tokenizer(backbone)
        self.full_stop, self.end = (self.tokenizer.encode(token).ids[0] for token in (".", "<end_of_utterance>"))

    @torch.inference_mode()
    def see(self, picture: Image.Image) -> Tensor:
        """The picture as a short run of token embeddings."""
        pixels = self.runtime.place(to_pixels(picture, self.side, Image.Resampling.LANCZOS))
        seen: Tensor = self.connector(self.encoder(pixels).last_hidden_state)[0]
        return seen

    def describe(self, seen: Sequence[Tensor]) -> list[str]:
        # Starting the answer for it keeps the model from opening with "In this image we can see".
        answers = self._ask(seen, QUESTION, " A", self._stop_when_enough_is_said)
        return [_whole_sentences(f"A {answer}") for answer in answers]

    def read(self, seen: Sequence[Tensor]) -> list[str]:
        answers = self._ask(seen, "What text is written in this image?", ' The text reads "')
        return [answer.partition('"')[0].strip() for answer in answers]

    def _stop_when_enough_is_said(self, answer: Sample, logits: Tensor) -> None:
        if len(answer.tokens) >= ENOUGH_TOKENS and answer.tokens[-1] == self.full_stop:
            logits[self.end] = logits.max() + 1

    def _ask(
        self, seen: Sequence[Tensor], question: str, opening: str, steer: Callable[[Sample, Tensor], None] | None = None
    ) -> list[str]:
        before = "<|im_start|>User:<fake_token_around_image><global-img>"
        after = f"<fake_token_around_image>{question}<end_of_utterance>\nAssistant:{opening}"
        head, tail = (self.decoder.embed(self.tokenizer.encode(part).ids) for part in (before, after))
        prompts = [torch.cat([head, picture, tail]) for picture in seen]
        answers = sample(self.decoder, prompts, Sampling(1, MAX_TOKENS), {self.end}, steer=steer)
        return [" ".join(self.tokenizer.decode(answer.tokens).split()) for answer in answers]


def _whole_sentences(text: str) -> str:
    complete = re.match(r'.*[.!?]"?(?= |$)', text)
    return complete[0] if complete else text
