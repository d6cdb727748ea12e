"""SigLIP2's picture tower: the vectors that the rating and the tagger share."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor
from transformers import AutoConfig, SiglipVisionModel

from deadpan.inference.backbones import OWN_CODE_ONLY, Checkpoint, locate
from deadpan.inference.pictures import stack_pixels
from deadpan.inference.runtime import Runtime

GRID = 2


class Embedder:
    def __init__(self, backbone: str, runtime: Runtime) -> None:
        config = AutoConfig.from_pretrained(locate(backbone)).vision_config
        tower = SiglipVisionModel.from_pretrained(
            None, config=config, state_dict=Checkpoint(backbone).under("vision_model."), **OWN_CODE_ONLY
        )
        self.runtime = runtime
        self.side: int = config.image_size
        self.tower = runtime.adopt(tower, tower.encoder)

    @torch.inference_mode()
    def survey(self, pictures: Sequence[Tensor]) -> Tensor:
        """[picture, region, channel], in unit vectors: the whole picture's embedding, then a grid of mean patches."""
        output = self.tower(stack_pixels(pictures, self.side, self.runtime))
        patches = output.last_hidden_state.float()
        grid = F.adaptive_avg_pool2d(patches.mT.unflatten(2, (math.isqrt(patches.shape[1]), -1)), GRID).flatten(2).mT
        return F.normalize(torch.cat([output.pooler_output.float()[:, None], grid], 1), dim=2).cpu()
