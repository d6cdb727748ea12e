import io

import numpy as np
import pillow_heif
import pytest
import skimage.data
from PIL import Image

from deadpan.inference.pictures import decode
from deadpan.inference.types import MAX_PICTURE_BYTES, Refusal

pillow_heif.register_heif_opener()
CAT = Image.fromarray(skimage.data.chelsea())


def saved(picture, format, **options):
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


def difference(data, expected):
    return np.abs(decode(data).permute(1, 2, 0).numpy() - np.asarray(expected.resize((512, 512)), float)).mean()


def turned(format):
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(CAT.rotate(90, expand=True), format, exif=exif.tobytes())


@pytest.mark.parametrize(
    "make",
    [
        *(
            lambda format=format: saved(CAT, format)
            for format in ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "BMP", "TIFF")
        ),
        *(lambda format=format: turned(format) for format in ("JPEG", "WEBP", "HEIF", "AVIF")),
        lambda: saved(CAT.convert("CMYK"), "JPEG"),
        lambda: saved(CAT.convert("RGBA"), "PNG"),
        lambda: saved(CAT, "GIF", save_all=True, append_images=[CAT.rotate(180)]),
    ],
)
def test_every_way_of_saving_gives_the_same_picture(make):
    assert difference(make(), CAT) < 5


def test_sixteen_bit_grey_is_scaled_not_clipped():
    grey = CAT.convert("L")
    assert difference(saved(Image.fromarray(np.asarray(grey, np.uint16) * 257), "PNG"), grey.convert("RGB")) < 1


def test_transparency_becomes_white():
    assert decode(saved(Image.new("RGBA", (9, 9), (0, 0, 0, 0)), "PNG")).min() == 255


def test_a_panorama_keeps_its_height():
    panorama = CAT.resize((9000, 600))
    assert difference(saved(panorama, "JPEG"), panorama) < 3


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "empty"),
        (lambda: b"%PDF-1.7 hello", "isn't a picture"),
        (lambda: saved(CAT, "EPS"), "isn't a picture"),
        (lambda: saved(CAT, "JPEG")[:5000], "cut off"),
        (lambda: saved(CAT, "PNG")[:5000], "cut off"),
        (lambda: bytes(MAX_PICTURE_BYTES + 1), "20 MB"),
        (lambda: saved(Image.new("1", (11_000, 11_000)), "PNG"), "megapixels"),
        (lambda: saved(Image.new("1", (15_000, 15_000)), "PNG"), "megapixels"),
    ],
)
def test_a_refusal_names_the_cause(make, cause):
    with pytest.raises(Refusal, match=cause):
        decode(make())
