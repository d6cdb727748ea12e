"""Turns a file's bytes into the pixels that the models take."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from deadpan.inference.decoding import decode_picture
from deadpan.inference.runtime import Runtime

Item = TypeVar("Item")
Result = TypeVar("Result")
WORKING_SIDE = 512


def decode(data: bytes) -> Tensor:
    """[3, side, side] in bytes: the models see a square whatever the shape. torch resizes far faster than Pillow."""
    pixels = torch.from_numpy(np.array(decode_picture(data, WORKING_SIDE, keep_shape=False))).permute(2, 0, 1)
    return F.interpolate(pixels[None], (WORKING_SIDE, WORKING_SIDE), mode="bicubic", antialias=True)[0]


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Decoding lets go of the interpreter, so a batch can use every core."""
    if len(items) < 2:
        return list(map(work, items))
    with ThreadPoolExecutor() as pool:
        return list(pool.map(work, items))


def stack_pixels(pictures: Sequence[Tensor], side: int, runtime: Runtime) -> Tensor:
    """The squares [picture, 3, side, side] in [-1, 1] that SigLIP-style encoders take."""
    pixels = torch.stack([picture.to(runtime.device) for picture in pictures]) / 127.5 - 1
    if side != WORKING_SIDE:
        pixels = F.interpolate(pixels, (side, side), mode="bilinear", antialias=True)
    return runtime.place(pixels)
