"""SigLIP2's text side: its whole tower for phrases, and its table of tokens for single words."""

from collections.abc import Sequence
from functools import cached_property

import torch
import torch.nn.functional as F
from tokenizers import Tokenizer
from torch import Tensor
from tqdm import tqdm
from transformers import AutoConfig, SiglipTextModel

from deadpan.inference.backbones import OWN_CODE_ONLY, Checkpoint, load_tokenizer, locate
from deadpan.inference.runtime import Runtime


@torch.no_grad()
def embed_phrases(phrases: Sequence[str], backbone: str, runtime: Runtime) -> Tensor:
    """The tower is large and seldom needed, so it is loaded for each call."""
    config = AutoConfig.from_pretrained(locate(backbone)).text_config
    tower = SiglipTextModel.from_pretrained(
        None, config=config, state_dict=Checkpoint(backbone).under("text_model."), **OWN_CODE_ONLY
    )
    tower = runtime.adopt(tower, tower.encoder)
    tokenizer = load_tokenizer(backbone)
    # The tower was trained on lower-case text padded to its full length, and reads the last position.
    tokenizer.enable_padding(length=config.max_position_embeddings)
    tokenizer.enable_truncation(config.max_position_embeddings)
    tokens = torch.tensor([tokenizer.encode(phrase.lower()).ids for phrase in phrases], device=runtime.device)
    batches = tqdm(tokens.split(8), "Phrases", disable=None, delay=10)
    return F.normalize(torch.cat([tower(batch).pooler_output.float().cpu() for batch in batches]), dim=1)


class WordVectors:
    """Any word in any script has one. The table is mapped from disk, so only the rows in use take memory."""

    def __init__(self, backbone: str) -> None:
        self._table = Checkpoint(backbone)["text_model.embeddings.token_embedding.weight"]
        self._backbone = backbone

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        """It takes a second to load, and a bare picture does without it."""
        tokenizer = load_tokenizer(self._backbone)
        tokenizer.no_padding()
        return tokenizer

    def __call__(self, words: Sequence[str]) -> Tensor:
        tokens = [self._tokenizer.encode(f" {word.lower()}", add_special_tokens=False).ids for word in words]
        starts = torch.tensor([0, *map(len, tokens)]).cumsum(0)[:-1]
        flat = torch.tensor([token for some in tokens for token in some], dtype=torch.long)
        return F.normalize(F.embedding_bag(flat, self._table, starts).float())
