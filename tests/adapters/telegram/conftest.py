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
def change(ada):
    async def change(chat, *labels, **fields):
        """Send /settings, and press these buttons in turn."""
        panel = await chat.ask(ada, "/settings", **fields)
        for label in labels:
            chat.press(ada, panel, label)
            await until(lambda label=label: label not in panel.buttons)
        chat.forget_replies()
        return panel

    return change


@pytest.fixture
def turn_on(change):
    return lambda chat, feature: change(chat, "Features", f"{feature.capitalize()}: off")
