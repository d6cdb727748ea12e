"""Reads chat messages one by one: how much of a joke each is, and how grave. It never sees who spoke."""

import re
from collections.abc import Sequence

import torch
from torch import Tensor
from transformers import AutoConfig, AutoModel

from deadpan.inference import weightfile
from deadpan.inference.backbones import OWN_CODE_ONLY, load_tokenizer, locate
from deadpan.inference.runtime import Runtime
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import Reading

MAX_TOKENS = 64
LAYERS = 8  # The top layers of a masked language model specialise in filling gaps, and cost time.
BATCH = 8


class MessageEncoder:
    def __init__(self, backbone: str, runtime: Runtime) -> None:
        config = AutoConfig.from_pretrained(locate(backbone))
        config.num_hidden_layers = min(config.num_hidden_layers, LAYERS)
        model = AutoModel.from_pretrained(locate(backbone), config=config, add_pooling_layer=False, **OWN_CODE_ONLY)
        self._model, self._device = runtime.adopt(model, model.encoder), runtime.device
        self._tokenizer = load_tokenizer(backbone)
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._tokenizer.enable_padding(pad_id=config.pad_token_id)

    @torch.no_grad()
    def encode(self, texts: Sequence[str]) -> Tensor:
        texts = [re.sub(r"https?://\S+", "[url]", text) for text in texts]
        vectors = torch.empty(len(texts), self._model.config.hidden_size)
        by_length = torch.tensor([len(text) for text in texts]).argsort(stable=True)
        for indices in by_length.split(BATCH) if texts else ():
            encoded = self._tokenizer.encode_batch([texts[index] for index in indices])
            tokens = torch.tensor([one.ids for one in encoded], device=self._device)
            mask = torch.tensor([one.attention_mask for one in encoded], device=self._device)
            states = self._model(tokens, mask).last_hidden_state.float()
            vectors[indices] = ((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)).cpu()
        return vectors


class HumourScorer:
    def __init__(self, settings: ModelSettings, runtime: Runtime) -> None:
        self._heads, _ = weightfile.load(settings.weights_file("humour"), settings.dialogue)
        self._encoder = MessageEncoder(settings.dialogue, runtime)

    def read(self, texts: Sequence[str]) -> list[Reading]:
        vectors = self._encoder.encode(texts)
        wit, gravity = (vectors @ self._heads[f"{h}.weight"] + self._heads[f"{h}.bias"] for h in ("wit", "gravity"))
        return [Reading(*pair) for pair in zip(wit.tolist(), gravity.sigmoid().tolist(), strict=True)]
