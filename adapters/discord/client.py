"""Runs Deadpan as a Discord bot of its own."""

import asyncio
import logging
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import discord
from discord.ext import commands
from discord.gateway import DiscordWebSocket
from discord.http import Route
from yarl import URL

from deadpan.adapters.discord import translation
from deadpan.adapters.discord.cog import DeadpanCog
from deadpan.adapters.discord.failures import REQUEST_FAILURES, describe
from deadpan.adapters.discord.rendering import NO_MENTIONS
from deadpan.adapters.loggers import held_down
from deadpan.bot.config import DiscordSettings
from deadpan.bot.core import Bot
from deadpan.inference.errors import log_failure
from deadpan.inference.types import SetupError

log = logging.getLogger(__name__)
START_SECONDS = 60
AUTHENTICATION_FAILED = 4004
BAD_TOKEN = (
    "Discord refused the token. Reset it on the Bot page of the Developer Portal, and put the new one in DISCORD_TOKEN."
)
NO_INTENT = (
    "Discord does not grant the Message Content intent. Turn it on under Privileged Gateway Intents, on the Bot "
    "page of the Developer Portal, or set discord.message_content = false to run without it."
)


class Client(commands.Bot):
    def __init__(self, settings: DiscordSettings) -> None:
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
        super().__init__(
            command_prefix=(),
            help_command=None,
            intents=discord.Intents(
                guilds=True, messages=True, reactions=True, message_content=settings.message_content
            ),
            allowed_mentions=NO_MENTIONS,
            # discord.py's cache would keep the text of members who opted out.
            max_messages=None,
            # Nothing here needs the whole list of servers, so starting does not wait for it.
            guild_ready_timeout=0.05,
        )

    async def on_message(self, message: discord.Message, /) -> None:
        """There are no prefix commands, and discord.py logs the text of one that it cannot find."""

    async def on_error(self, event_method: str, /, *args: object, **kwargs: object) -> None:
        if error := sys.exception():
            log_failure(log, f"Discord's {event_method} failed", error)


@asynccontextmanager
async def logged_in(settings: DiscordSettings, token: str) -> AsyncIterator[Client]:
    if not (token.isascii() and token.strip().isprintable()):
        raise SetupError(BAD_TOKEN)
    # discord.py takes its addresses only from these two, for the whole process.
    Route.BASE = settings.api_url.rstrip("/")
    DiscordWebSocket.DEFAULT_GATEWAY = URL(settings.gateway_url)
    # At DEBUG, discord.py logs every message and every interaction's token.
    with held_down(["discord"], logging.INFO):
        async with Client(settings) as client:
            with api_failures_named(settings):
                await asyncio.wait_for(client.login(token), START_SECONDS)
            yield client


@asynccontextmanager
async def connect(bot: Bot, settings: DiscordSettings, token: str) -> AsyncIterator[asyncio.Task[None]]:
    """Ready on entry. The task ends, with a SetupError, only if the connection is lost for good."""
    async with logged_in(settings, token) as client:

        async def report_servers(*_: object) -> None:
            # The list is whole from the start, servers in an outage included. A host's may be one shard's only.
            bot.on_roster(f"discord:{client.application_id}", [translation.chat(guild.id) for guild in client.guilds])

        for event in ("on_ready", "on_guild_join"):
            client.add_listener(report_servers, event)
        await client.add_cog(DeadpanCog(client, bot))
        with api_failures_named(settings):
            await asyncio.wait_for(client.tree.sync(), START_SECONDS)
        connection = asyncio.create_task(_stay_connected(client, settings))
        try:
            await _until_ready(client, connection, settings)
            log.info("Connected to Discord as %s.", client.user)
            yield connection
        finally:
            await client.close()
            connection.cancel()
            await asyncio.gather(connection, return_exceptions=True)


@contextmanager
def api_failures_named(settings: DiscordSettings) -> Iterator[None]:
    try:
        yield
    except discord.LoginFailure:
        raise SetupError(BAD_TOKEN) from None
    except (*REQUEST_FAILURES, KeyError, TypeError) as error:  # The last two: something else answered.
        raise SetupError(
            f"Could not use Discord's API at {settings.api_url} ({describe(error)}). "
            "Check the network and discord.api_url."
        ) from None


async def _stay_connected(client: Client, settings: DiscordSettings) -> None:
    try:
        await client.connect()
    except discord.PrivilegedIntentsRequired:
        raise SetupError(NO_INTENT) from None
    except discord.ConnectionClosed as error:
        closed = f"Discord closed the connection for good (gateway code {error.code})."
        raise SetupError(BAD_TOKEN if error.code == AUTHENTICATION_FAILED else closed) from None
    except AttributeError:
        # discord.py retries by resuming, and trips if there never was a connection to resume.
        if client.ws is None:
            raise _no_gateway(settings) from None
        raise


async def _until_ready(client: Client, connection: asyncio.Task[None], settings: DiscordSettings) -> None:
    ready = asyncio.create_task(client.wait_until_ready())
    try:
        await asyncio.wait([ready, connection], timeout=START_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        if connection.done():
            connection.result()
        if not ready.done():
            raise _no_gateway(settings)
    finally:
        ready.cancel()


def _no_gateway(settings: DiscordSettings) -> SetupError:
    return SetupError(
        f"Could not reach Discord's gateway at {settings.gateway_url}. Check the network and discord.gateway_url."
    )
