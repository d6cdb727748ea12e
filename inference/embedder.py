"""SigLIP2's picture tower: one vector that the rating and the tagger share."""

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor
from transformers import AutoConfig, SiglipVisionModel

from deadpan.inference.backbones import Checkpoint, locate
from deadpan.inference.pictures import to_pixels
from deadpan.inference.runtime import Runtime


class Embedder:
    def __init__(self, backbone: str, runtime: Runtime) -> None:
        config = AutoConfig.from_pretrained(locate(backbone)).vision_config
        tower = SiglipVisionModel.from_pretrained(
            None, config=config, state_dict=Checkpoint(backbone).under("vision_model.")
        )
        self.runtime = runtime
        self.side: int = config.image_size
        self.tower = runtime.adopt(tower, tower.encoder)

    @torch.inference_mode()
    def embed(self, picture: Image.Image) -> Tensor:
        pixels = self.runtime.place(to_pixels(picture, self.side, Image.Resampling.BILINEAR))
        return F.normalize(self.tower(pixels).pooler_output[0].float().cpu(), dim=0)
