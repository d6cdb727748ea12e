"""Turns a file's bytes into an upright RGB picture. Imports no torch, so the bot can use it too."""

import io

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, UnidentifiedImageError

from deadpan.inference.types import MAX_PICTURE_BYTES, MAX_PICTURE_PIXELS, TOO_MANY_BYTES, Refusal

# An allow-list, because some of Pillow's other readers start external programs.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "HEIF", "BMP", "TIFF")
TOO_MANY_PIXELS = f"That picture is over {MAX_PICTURE_PIXELS // 1_000_000} megapixels, which is my limit."


def decode_picture(data: bytes, side: int, *, keep_shape: bool) -> Image.Image:
    """With `keep_shape` it fits a square of that side. Otherwise each side is cut cheaply to under four times that."""
    if not data:
        raise Refusal("That file is empty.")
    if len(data) > MAX_PICTURE_BYTES:
        raise Refusal(TOO_MANY_BYTES)
    pillow_heif.register_heif_opener()
    try:
        picture: Image.Image = Image.open(io.BytesIO(data), formats=FORMATS)
        if picture.width * picture.height > MAX_PICTURE_PIXELS:
            raise Refusal(TOO_MANY_PIXELS)
        picture.draft("RGB", (side, side))
        ImageOps.exif_transpose(picture, in_place=True)
        return _shrink_to_rgb(picture, side, keep_shape)
    except Image.DecompressionBombError:
        raise Refusal(TOO_MANY_PIXELS) from None
    except UnidentifiedImageError:
        raise Refusal(
            "That isn't a picture I can read. I take JPEG, PNG, WebP, GIF, HEIC, AVIF, BMP and TIFF."
        ) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError):
        raise Refusal("That picture is damaged or cut off.") from None


def _shrink_to_rgb(picture: Image.Image, side: int, keep_shape: bool) -> Image.Image:
    if picture.mode.startswith("I"):  # Pillow clips 16-bit greys to white instead of scaling them.
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    mode = "RGBA" if picture.has_transparency_data else "RGB"
    if picture.mode != mode:
        picture = picture.convert(mode)
    picture.load()
    if keep_shape:
        picture.thumbnail((side, side), Image.Resampling.LANCZOS)
    elif max(factors := (max(1, picture.width // (2 * side)), max(1, picture.height // (2 * side)))) > 1:
        picture = picture.reduce(factors)
    if mode == "RGBA":
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")
    return picture
