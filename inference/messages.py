"""The dialogue backbone, which reads each chat message on its own."""

import re
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModel

from deadpan.inference.backbones import OWN_CODE_ONLY, load_tokenizer, locate
from deadpan.inference.merging import LinearFactory
from deadpan.inference.runtime import Runtime

MAX_TOKENS = 64
LAYERS = 8  # The top layers of a masked language model specialise in filling gaps, and cost time.
ROW_TOKENS = 2 * MAX_TOKENS


def _in_rows(lengths: Sequence[int]) -> list[list[int]]:
    """Messages share rows, as padding each to the longest would triple the work."""
    rows: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
        roomy = (row for row in rows if sum(lengths[other] for other in row) + lengths[index] <= ROW_TOKENS)
        if row := next(roomy, None):
            row.append(index)
        else:
            rows.append([index])
    return rows


class MessageEncoder:
    def __init__(self, backbone: str, runtime: Runtime, linear: LinearFactory) -> None:
        config = AutoConfig.from_pretrained(locate(backbone))
        config.num_hidden_layers = min(config.num_hidden_layers, LAYERS)
        model = AutoModel.from_pretrained(locate(backbone), config=config, add_pooling_layer=False, **OWN_CODE_ONLY)
        self._model, self._runtime = model.to(runtime.device, runtime.dtype).eval().requires_grad_(False), runtime
        for name, child in list(model.encoder.layer.named_modules()):
            if isinstance(child, nn.Linear):
                model.encoder.layer.set_submodule(name, linear(name, child.weight, child.bias))
        self.width: int = config.hidden_size
        self._first_position = getattr(model.embeddings, "padding_idx", -1) + 1  # RoBERTa counts on from its padding.
        self._tokenizer = load_tokenizer(backbone)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    def tokenise(self, texts: Sequence[str]) -> list[list[int]]:
        return [one.ids for one in self._tokenizer.encode_batch([re.sub(r"https?://\S+", "[url]", t) for t in texts])]

    def states(self, texts: Sequence[str], last_layers: int = 2) -> list[Tensor]:
        """Each message's [token, width] states, averaged over the last layers."""
        messages = self.tokenise(texts)
        rows = _in_rows([len(tokens) for tokens in messages])
        cells = [
            [(token, self._first_position + at, index + 1) for index in row for at, token in enumerate(messages[index])]
            for row in rows
        ]
        tokens, positions, owners = (
            pad_sequence(list(map(torch.tensor, cells)), True).to(self._runtime.device).unbind(2)
        )
        mask = self._runtime.place(torch.where(owners[:, None, :, None] == owners[:, None, None], 0.0, -torch.inf))
        layers = self._model(tokens, mask, position_ids=positions, output_hidden_states=True).hidden_states
        flat = torch.stack(layers[-last_layers:]).float().mean(0)[owners > 0]
        order = [index for row in rows for index in row]
        found = dict(zip(order, flat.split([len(messages[index]) for index in order]), strict=True))
        return [found[index] for index in range(len(messages))]
