"""Puts a picture into words with SmolVLM: what it shows, and what is printed in it."""

import itertools
import re
from collections.abc import Sequence

import torch
from torch import Tensor
from transformers import AttentionInterface, AutoConfig
from transformers.models.idefics3.modeling_idefics3 import Idefics3Connector, Idefics3VisionTransformer

from deadpan.inference.backbones import Checkpoint, load_tokenizer, locate
from deadpan.inference.contest import Prompt, Sampling
from deadpan.inference.decoder import Decoder
from deadpan.inference.guessing import load_idioms
from deadpan.inference.pictures import stack_pixels
from deadpan.inference.prompts import Scene
from deadpan.inference.runtime import Runtime
from deadpan.inference.sampling import Sampler

QUESTION = "Write a detailed caption for this photo."
READING = "What text is written in this image?"
ENOUGH_TOKENS = 18
MAX_TOKENS = 40


def _bfloat16_attention(
    _module: object, queries: Tensor, keys: Tensor, values: Tensor, _mask: object, scaling: float, **_: object
) -> tuple[Tensor, None]:
    """torch's fused CPU attention is no faster in bfloat16. Plain products are, and one head fits the cache."""
    heads = zip(*(part.flatten(0, 1).bfloat16() for part in (queries * scaling, keys, values)), strict=True)
    attended = torch.stack([(query @ key.T).softmax(-1) @ value for query, key, value in heads])
    return attended.view(queries.shape).transpose(1, 2).to(queries.dtype), None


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
        pieces = self.tokenizer.get_vocab()
        self.sampler = Sampler(self.decoder, pieces["<end_of_utterance>"], load_idioms("describer", pieces))
        self._full_stop = [pieces["."]]
        self._quotes = [token for piece, token in pieces.items() if '"' in piece]

    @torch.inference_mode()
    def describe(self, pictures: Sequence[Tensor], have_words: Sequence[bool]) -> list[Scene]:
        pixels = stack_pixels(pictures, self.side, self.runtime)
        seen = self.connector(self.encoder(pixels).last_hidden_state)
        # Starting the answer for it keeps the model from opening with "In this image we can see".
        prompts = [
            Prompt(self._ask(picture, QUESTION, " A"), closers=self._full_stop, enough=ENOUGH_TOKENS)
            for picture in seen
        ] + [
            Prompt(self._ask(picture, READING, ' The text reads "'), closers=self._quotes)
            for picture in itertools.compress(seen, have_words)
        ]
        samples = self.sampler.sample(prompts, Sampling(1, MAX_TOKENS))
        answers = [" ".join(self.tokenizer.decode(answer.tokens[0]).split()) for answer in samples]
        words = (answer.partition('"')[0].strip() for answer in answers[len(pictures) :])
        return [
            Scene(_whole_sentences(f"A {answer}"), next(words) if has_words else "")
            for answer, has_words in zip(answers, have_words, strict=False)
        ]

    def _ask(self, picture: Tensor, question: str, opening: str) -> Tensor:
        before = "<|im_start|>User:<fake_token_around_image><global-img>"
        after = f"<fake_token_around_image>{question}<end_of_utterance>\nAssistant:{opening}"
        head, tail = (self.decoder.embed(self.tokenizer.encode(part).ids) for part in (before, after))
        return torch.cat([head, picture, tail])


def _whole_sentences(text: str) -> str:
    complete = re.match(r'.*[.!?]"?(?= |$)', text)
    return complete[0] if complete else text
