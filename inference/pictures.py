"""Turns a file's bytes into an upright RGB picture no larger than the models need."""

import io
import warnings

import numpy as np
import pillow_heif
import torch
from PIL import Image, ImageOps, UnidentifiedImageError
from torch import Tensor

from deadpan.inference.types import MAX_PICTURE_BYTES, MAX_PICTURE_PIXELS, TOO_MANY_BYTES, Refusal

WORKING_SIDE = 512
# An allow-list, because some of Pillow's other readers start external programs.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "HEIF", "BMP", "TIFF")
TOO_MANY_PIXELS = f"That picture is over {MAX_PICTURE_PIXELS // 1_000_000} megapixels, which is my limit."


def decode(data: bytes) -> Image.Image:
    if not data:
        raise Refusal("That file is empty.")
    if len(data) > MAX_PICTURE_BYTES:
        raise Refusal(TOO_MANY_BYTES)
    pillow_heif.register_heif_opener()
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            picture: Image.Image = Image.open(io.BytesIO(data), formats=FORMATS)
            if picture.width * picture.height > MAX_PICTURE_PIXELS:
                raise Refusal(TOO_MANY_PIXELS)
            picture.draft("RGB", (WORKING_SIDE, WORKING_SIDE))
            ImageOps.exif_transpose(picture, in_place=True)
            return _shrink_to_rgb(picture)
    except Image.DecompressionBombError:
        raise Refusal(TOO_MANY_PIXELS) from None
    except UnidentifiedImageError:
        raise Refusal(
            "That isn't a picture I can read. I take JPEG, PNG, WebP, GIF, HEIC, AVIF, BMP and TIFF."
        ) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError):
        raise Refusal("That picture is damaged or cut off.") from None


def _shrink_to_rgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I"):  # Pillow clips 16-bit greys to white instead of scaling them.
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    mode = "RGBA" if picture.has_transparency_data else "RGB"
    if picture.mode != mode:
        picture = picture.convert(mode)
    # Each side shrinks on its own, as the models see a square whatever the shape.
    size = (min(picture.width, WORKING_SIDE), min(picture.height, WORKING_SIDE))
    picture = picture.resize(size, Image.Resampling.LANCZOS, reducing_gap=2.0)
    if mode == "RGBA":
        picture = Image.alpha_composite(Image.new("RGBA", size, "white"), picture).convert("RGB")
    return picture


def to_pixels(picture: Image.Image, side: int, resample: Image.Resampling) -> Tensor:
    """The square [1, 3, side, side] in [-1, 1] that SigLIP-style encoders take."""
    array = np.array(picture.resize((side, side), resample))
    return torch.from_numpy(array).permute(2, 0, 1)[None] / 127.5 - 1
