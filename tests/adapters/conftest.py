"""For tests that take both platforms. Each platform's own folder has its own fixtures."""

import pytest

from tests.adapters.discord.fake import FakeDiscord
from tests.adapters.telegram.fake_server import FakeTelegram


@pytest.fixture
async def discord():
    async with FakeDiscord() as discord:
        yield discord
    assert discord.violations == []


@pytest.fixture
async def telegram():
    async with FakeTelegram() as telegram:
        yield telegram


@pytest.fixture
def write_config(tmp_path, discord, telegram):
    """Writes a deadpan.toml that leads only to the fakes. `models` and `bot` are more keys for those tables."""

    def write_config(models="", bot=""):
        (path := tmp_path / "deadpan.toml").write_text(
            f"""
            page = {{port = 0, open_browser = false}}
            discord = {{api_url = "{discord.settings.api_url}", gateway_url = "{discord.settings.gateway_url}"}}
            telegram = {{api_url = "{telegram.url}"}}
            [bot]
            database = '{tmp_path / "data" / "deadpan.db"}'
            key_file = '{tmp_path / "key"}'
            {bot}
            [models]
            {models}
            """
        )
        return path

    return write_config
