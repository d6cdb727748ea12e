"""The commands that keep running: `deadpan run` and `deadpan serve`."""

import asyncio
import importlib.util
import logging
import os
import signal
import sys
import webbrowser
from contextlib import AsyncExitStack, suppress
from typing import Any

from deadpan.adapters.api import check_exposure, serve_api
from deadpan.adapters.discord.client import connect as connect_discord
from deadpan.adapters.page.server import serve as serve_page
from deadpan.adapters.telegram.client import connect as connect_telegram
from deadpan.bot.assembly import running_bot, secret, service_token
from deadpan.bot.config import Config
from deadpan.inference.asking import Asking
from deadpan.inference.service import Service
from deadpan.inference.types import SetupError

log = logging.getLogger(__name__)


def _has_desktop() -> bool:
    """Without one, `webbrowser` would take over the terminal with a text browser."""
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def _announce_start() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("deadpan").setLevel(logging.INFO)
    log.info("Starting the models. The first time, this downloads 7.5 GB.")


async def _until_stopped(*connections: asyncio.Future[Any]) -> int:
    """Wait for SIGTERM, or for a connection that is lost for good."""
    stop = asyncio.Event()
    with suppress(NotImplementedError):  # Windows
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    ended, _ = await asyncio.wait([asyncio.create_task(stop.wait()), *connections], return_when=asyncio.FIRST_COMPLETED)
    for ending in ended:
        ending.result()
    return 0 if stop.is_set() else 1


async def run(config: Config) -> int:
    discord_token, telegram_token = secret("DISCORD_TOKEN"), secret("TELEGRAM_TOKEN")
    if not (config.page.enabled or discord_token or telegram_token):
        raise SetupError("Nothing to run: page.enabled is false, and neither DISCORD_TOKEN nor TELEGRAM_TOKEN is set.")
    _announce_start()
    async with running_bot(config) as bot, AsyncExitStack() as stack:
        connections = []
        if discord_token:
            connections.append(await stack.enter_async_context(connect_discord(bot, config.discord, discord_token)))
        if telegram_token:
            connections.append(await stack.enter_async_context(connect_telegram(bot, config.telegram, telegram_token)))
        if config.page.enabled:
            url = await stack.enter_async_context(serve_page(bot, config.page))
            print(f"The local chat is at {url}", flush=True)
            if config.page.open_browser and _has_desktop():
                await asyncio.to_thread(webbrowser.open, url)
        return await _until_stopped(*connections)


def _models_to_serve(config: Config) -> Asking:
    if not config.serve.ray_address:
        return Service(config.models)
    if not importlib.util.find_spec("ray"):
        raise SetupError("serve.ray_address needs Ray. In the checkout, run: pip install '.[ray]'")
    from deadpan.inference.replicas import Replicas

    return Replicas(config.models, config.serve.ray_address, config.serve.replicas)


async def serve(config: Config) -> int:
    check_exposure(config.serve, service_token())
    _announce_start()
    async with _models_to_serve(config) as service, serve_api(service, config.serve, service_token()) as url:
        print(f"The models are at {url}", flush=True)
        return await _until_stopped()
