"""SigLIP2's picture tower: one vector that the rating and the tagger share."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor
from transformers import AutoConfig, SiglipVisionModel

from deadpan.inference.backbones import OWN_CODE_ONLY, Checkpoint, locate
from deadpan.inference.pictures import stack_pixels
from deadpan.inference.runtime import Runtime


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
    def survey(self, pictures: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Each picture's embedding, and its patches' states."""
        output = self.tower(stack_pixels(pictures, self.side, self.runtime))
        return F.normalize(output.pooler_output.float().cpu(), dim=1), output.last_hidden_state
