"""Pictures as phones and chats make them, and files that are none, from each platform to the real decoder."""

import io

import pillow_heif
import pytest
from PIL import Image

from deadpan.adapters.discord.client import connect as connect_discord
from deadpan.adapters.telegram.client import connect as connect_telegram
from deadpan.bot.config import TelegramSettings
from deadpan.inference.decoding import decode_picture
from tests.adapters.discord.model import User

pillow_heif.register_heif_opener()
NIGHT_OVER_SNOW = Image.new("RGB", (64, 64), "white")
NIGHT_OVER_SNOW.paste("black", (0, 0, 64, 32))
SEEN = "dark above light"


def saved(picture, format, **options):
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


def files():
    photo, turned = NIGHT_OVER_SNOW, Image.Exif()
    turned[0x0112] = 6
    clear = Image.new("RGBA", photo.size, "black")
    clear.putalpha(photo.convert("L").point(lambda value: 255 - value))
    return [
        ("plain.jpg", saved(photo, "JPEG"), SEEN),
        ("turned.jpg", saved(photo.rotate(90), "JPEG", exif=turned), SEEN),
        *((f"a.{suffix}", saved(photo, suffix.replace("heic", "heif")), SEEN) for suffix in ("heic", "webp", "avif")),
        ("moving.gif", saved(photo, "GIF", save_all=True, append_images=[photo.rotate(180)]), SEEN),
        ("clear.png", saved(clear, "PNG"), SEEN),
        ("print.jpg", saved(photo.convert("CMYK"), "JPEG"), SEEN),
        ("deep.png", saved(photo.convert("I").point(lambda value: value * 200 + 2000).convert("I;16"), "PNG"), SEEN),
        ("panorama.jpg", saved(photo.resize((4000, 64)), "JPEG"), SEEN),
        ("wrong.txt", saved(photo, "PNG"), SEEN),
        ("empty.jpg", b"", "empty"),
        ("cut.png", saved(photo, "PNG")[:70], "cut off"),
        ("a.pdf", b"%PDF-1.7", "isn't a picture"),
        ("vast.png", saved(Image.new("1", (11_000, 11_000)), "PNG", compress_level=1), "megapixels"),
    ]


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
async def test_each_gets_the_same_answer_or_a_reason(bot, discord, telegram, inference, monkeypatch):
    async def look(request):
        picture = decode_picture(request.picture, 32, keep_shape=False).convert("L").resize((32, 32))
        return [SEEN if picture.getpixel((16, 4)) < 60 and picture.getpixel((16, 28)) > 180 else "something else"]

    monkeypatch.setattr(inference, "write", look)
    async with (
        connect_discord(bot, discord.settings, discord.token),
        connect_telegram(bot, TelegramSettings(api_url=telegram.url), telegram.token),
    ):
        for name, data, expected in files():
            group = telegram.group()
            group.document(telegram.user("Ann"), data, name, "application/octet-stream", "/roast")
            asked = await discord.slash(User("ann"), discord.general, "roast", picture=discord.file(name, data))
            for reply in (await asked.answer(), await group.next_reply()):
                assert expected in reply.text, name
