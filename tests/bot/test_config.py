import tomllib
from pathlib import Path

import pytest

from deadpan.bot.config import Config, load_config
from deadpan.inference.types import SetupError

SHIPPED = Path(__file__).parents[2] / "config.toml"


def test_the_shipped_file_lists_every_setting_at_its_default():
    assert tomllib.loads(SHIPPED.read_text()) == Config().model_dump()
    assert load_config(SHIPPED) == Config()


def test_a_file_saved_on_windows(tmp_path):
    (path := tmp_path / "config.toml").write_bytes("\n[page]\r\n\r\nport = 1\r\n".encode("utf-8-sig"))
    assert load_config(path).page.port == 1


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b"[page]\nprot = 1", "page.prot: no such setting"),
        (b"[page]\nport = 70000", "page.port"),
        (b'[page]\nenabled = "no"', "page.enabled"),
        (b'[models]\ndevice = "gpu"', "models.device"),
        (b'[telegram]\napi_url = "localhost"', "telegram.api_url"),
        (b"[bot]\nlull_seconds = nan", "bot.lull_seconds"),
        (b'[bot]\nallowed_chats = ["123"]', "bot.allowed_chats"),
        (b'[bot]\nrenamed = {halp = "x"}', 'no command or menu "halp"'),
        (b'[bot]\nrenamed = {optout = ""}', "no name for optout"),
        (b'[bot]\nrenamed = {help = "poem"}', "same name"),
        (b"\n[page", "line 2|end of document"),
        ("[page]".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_mistake_is_named(tmp_path, content, named):
    (path := tmp_path / "config.toml").write_bytes(content)
    with pytest.raises(SetupError, match=named):
        load_config(path)
