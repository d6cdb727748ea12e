"""Turns a file's bytes into the pixels that the models take."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from deadpan.inference.decoding import decode_picture
from deadpan.inference.runtime import Runtime

Item = TypeVar("Item")
Result = TypeVar("Result")
WORKING_SIDE = 512


def decode(data: bytes) -> Image.Image:
    # Each side shrinks on its own, as the models see a square whatever the shape.
    return decode_picture(data, WORKING_SIDE, keep_shape=False)


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Pillow lets go of the interpreter while it decodes or resizes, so a batch can use every core."""
    if len(items) < 2:
        return list(map(work, items))
    with ThreadPoolExecutor() as pool:
        return list(pool.map(work, items))


def stack_pixels(pictures: Sequence[Image.Image], side: int, resample: Image.Resampling, runtime: Runtime) -> Tensor:
    """The squares [picture, 3, side, side] in [-1, 1] that SigLIP-style encoders take."""
    arrays = in_parallel(lambda picture: np.asarray(picture.resize((side, side), resample)), pictures)
    return runtime.place(torch.from_numpy(np.stack(arrays)).to(runtime.device).permute(0, 3, 1, 2) / 127.5 - 1)
