import logging

import pytest

from deadpan.adapters.discord.client import connect
from tests.adapters.discord.fake import FakeDiscord
from tests.adapters.discord.model import User
from tests.scripted import jpeg


@pytest.fixture
async def server(caplog):
    """The fake alone. No test may break one of Discord's rules or crash a handler."""
    async with FakeDiscord() as server:
        yield server
    assert server.violations == []
    assert [record.getMessage() for record in caplog.get_records("call") if is_crash(record)] == []


def is_crash(record):
    return record.levelno >= logging.ERROR and not record.getMessage().startswith("Attempting a reconnect")


@pytest.fixture
async def discord(server, bot):
    """The fake, with the bot connected to it."""
    async with connect(bot, server.settings, server.token):
        yield server


@pytest.fixture
def ann():
    return User("ann")


@pytest.fixture
def bob():
    return User("bob")


@pytest.fixture
def admin():
    return User("ada", is_admin=True)


@pytest.fixture
def photo(server):
    return server.file("cat.jpg", jpeg())


@pytest.fixture
def ask(server):
    async def ask(user, name, channel=None, **options):
        return await (await server.slash(user, channel or server.general, name, **options)).answer()

    return ask


@pytest.fixture
def choose(server):
    async def choose(user, post, menu):
        return await (await server.menu(user, post, menu)).answer()

    return choose


@pytest.fixture
def press(server):
    async def press(user, post, label):
        return await (await server.press(user, post, label)).answer()

    return press


@pytest.fixture
def change(ask, press, admin):
    async def change(*labels, channel=None):
        """Send /settings, and press these buttons in turn."""
        panel = await ask(admin, "settings", channel)
        for label in labels:
            await press(admin, panel, label)
        return panel

    return change


@pytest.fixture
def turn_on(change):
    return lambda feature: change("Features", f"{feature.capitalize()}: off")
