"""SigLIP2's text tower. It runs only in training, so that the service never loads it."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import tqdm
from transformers import AutoConfig, SiglipTextModel

from deadpan.inference.backbones import OWN_CODE_ONLY, Checkpoint, load_tokenizer, locate
from deadpan.inference.runtime import Runtime


@torch.no_grad()
def embed_phrases(phrases: Sequence[str], backbone: str, runtime: Runtime) -> Tensor:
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
    batches = [tower(batch).pooler_output.float().cpu() for batch in tqdm(tokens.split(8), "Phrases", disable=None)]
    return F.normalize(torch.cat(batches), dim=1)
