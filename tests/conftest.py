import pytest
from hypothesis import settings

from deadpan.bot.config import BotSettings
from deadpan.bot.core import Bot
from deadpan.bot.store import Store
from tests.scripted import ScriptedInference

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "bot_settings: values for the [bot] table")


@pytest.fixture
def bot_settings(tmp_path, request):
    """A test can change them with `@pytest.mark.bot_settings(name=value)`."""
    marker = request.node.get_closest_marker("bot_settings")
    return BotSettings(
        database=str(tmp_path / "deadpan.db"),
        key_file=str(tmp_path / "key"),
        lull_seconds=0.3,
        album_seconds=0.3,
        **(marker.kwargs if marker else {}),
    )


@pytest.fixture
def store(bot_settings):
    store = Store.open(bot_settings)
    yield store
    store.close()


@pytest.fixture
def inference():
    return ScriptedInference()


@pytest.fixture
async def bot(bot_settings, store, inference):
    async with Bot(bot_settings, store, inference) as bot:
        yield bot
