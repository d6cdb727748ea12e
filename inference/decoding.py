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
    """Shrink it to fit a square of that side: in proportion with `keep_shape`, and otherwise each side on its own."""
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
        scale = min(1, side / max(picture.size)) if keep_shape else 1
        width, height = (max(1, min(side, round(length * scale))) for length in picture.size)
        return _shrink_to_rgb(picture, (width, height))
    except Image.DecompressionBombError:
        raise Refusal(TOO_MANY_PIXELS) from None
    except UnidentifiedImageError:
        raise Refusal(
            "That isn't a picture I can read. I take JPEG, PNG, WebP, GIF, HEIC, AVIF, BMP and TIFF."
        ) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError):
        raise Refusal("That picture is damaged or cut off.") from None


def _shrink_to_rgb(picture: Image.Image, size: tuple[int, int]) -> Image.Image:
    if picture.mode.startswith("I"):  # Pillow clips 16-bit greys to white instead of scaling them.
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    mode = "RGBA" if picture.has_transparency_data else "RGB"
    if picture.mode != mode:
        picture = picture.convert(mode)
    picture = picture.resize(size, Image.Resampling.LANCZOS, reducing_gap=2.0)
    if mode == "RGBA":
        picture = Image.alpha_composite(Image.new("RGBA", size, "white"), picture).convert("RGB")
    return picture
