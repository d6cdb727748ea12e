import pytest

from deadpan.adapters.telegram.client import connect
from deadpan.bot.config import TelegramSettings
from tests.adapters.telegram.fake_server import FakeTelegram
from tests.scripted import until


@pytest.fixture
async def server():
    async with FakeTelegram() as server:
        yield server


@pytest.fixture
def settings(server):
    return TelegramSettings(api_url=server.url)


@pytest.fixture
async def connection(bot, server, settings):
    async with connect(bot, settings, server.token) as connection:
        yield connection


@pytest.fixture
def ada(server):
    """The admin."""
    return server.user("Ada")


@pytest.fixture
def ben(server):
    return server.user("Ben")


@pytest.fixture
def group(server, connection, ada):
    group = server.group(forum=True)
    group.admins.append(ada)
    return group


@pytest.fixture
async def friends(group, ada, ben):
    """A group whose members have opted in."""
    for member in (ada, ben):
        await group.ask(member, "/optin")
    group.forget_replies()
    return group


@pytest.fixture
def turn_on(ada):
    async def turn_on(chat, feature):
        panel = await chat.ask(ada, "/settings")
        chat.press(ada, panel, f"Turn {feature} on")
        await until(lambda: f"Turn {feature} off" in panel.buttons)
        chat.forget_replies()

    return turn_on
