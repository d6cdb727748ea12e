"""Draws a photo and its poem as one picture."""

import io
from contextlib import suppress

from PIL import Image, ImageCms, ImageDraw

from deadpan.bot.typesetting import Block, set_poem
from deadpan.inference.decoding import decode_picture

PAPER, INK, HAIRLINE = "#faf6ee", "#2a2622", "#ddd6c8"
MARGIN, GUTTER = 120, 110
PHOTO_SIDE = 1200
NARROWEST = 720
COLUMN_BESIDE = 940
TALL = 0.85  # A photo narrower than this, for its height, has the poem beside it.
# A small photo blurs when it is blown up, so it gets more paper instead.
MAX_ENLARGEMENT, SMALLEST_SIDE = 2.5, 360

Point = tuple[int, int]


def draw_card(picture: bytes, poem: str) -> bytes:
    """Return a JPEG, or raise Refusal. It blocks, so call it in a thread."""
    photo = _enlarged(_in_srgb(decode_picture(picture, PHOTO_SIDE, keep_shape=True)))
    is_tall = photo.width < TALL * photo.height
    block = set_poem(poem, COLUMN_BESIDE if is_tall else PHOTO_SIDE - MARGIN)
    size, (left, top), (x, y) = (_side_by_side if is_tall else _stacked)(photo, block)

    # Only pixels reach the fresh sheet, so none of the photo's metadata does.
    card = Image.new("RGB", size, PAPER)
    draw = ImageDraw.Draw(card)
    draw.rectangle((left - 2, top - 2, left + photo.width + 1, top + photo.height + 1), HAIRLINE)
    card.paste(photo, (left, top))
    for line in block.lines:
        draw.text((x + line.x, round(y + line.baseline)), line.text, INK, block.font, anchor="ls")
    file = io.BytesIO()
    card.save(file, "JPEG", quality=92, subsampling=0)
    return file.getvalue()


def _stacked(photo: Image.Image, block: Block) -> tuple[Point, Point, Point]:
    """The card's size, and the corners of the photo and the poem."""
    width = max(photo.width, block.width, NARROWEST) + 2 * MARGIN
    poem_top = MARGIN + photo.height + GUTTER
    # A foot no deeper than the head would look shallower.
    height = poem_top + block.height + MARGIN * 5 // 4
    return (width, height), ((width - photo.width) // 2, MARGIN), ((width - block.width) // 2, poem_top)


def _side_by_side(photo: Image.Image, block: Block) -> tuple[Point, Point, Point]:
    height = max(photo.height, block.height) + 2 * MARGIN
    poem_left = MARGIN + photo.width + GUTTER
    width = poem_left + block.width + MARGIN
    return (width, height), (MARGIN, (height - photo.height) // 2), (poem_left, (height - block.height) // 2)


def _enlarged(photo: Image.Image) -> Image.Image:
    side = max(photo.size)
    scale = min(PHOTO_SIDE, max(side * MAX_ENLARGEMENT, SMALLEST_SIDE)) / side
    return photo.resize((round(photo.width * scale), round(photo.height * scale)), Image.Resampling.LANCZOS)


def _in_srgb(photo: Image.Image) -> Image.Image:
    """The card carries no colour profile, and a phone's wide-gamut photo looks faded without its own."""
    if profile := photo.info.get("icc_profile"):
        with suppress(ImageCms.PyCMSError):
            return ImageCms.profileToProfile(photo, io.BytesIO(profile), ImageCms.createProfile("sRGB")) or photo
    return photo
