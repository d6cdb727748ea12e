"""`deadpan run`: builds the bot and connects it to every surface that is switched on."""

import asyncio
import logging
import os
import signal
import sys
import webbrowser
from contextlib import AsyncExitStack, closing, suppress

from deadpan.adapters.discord.client import connect as connect_discord
from deadpan.adapters.page.server import serve as serve_page
from deadpan.adapters.telegram.client import connect as connect_telegram
from deadpan.bot.config import Config
from deadpan.bot.core import Bot
from deadpan.bot.store import Store
from deadpan.inference.service import Service
from deadpan.inference.types import SetupError

log = logging.getLogger(__name__)


def has_desktop() -> bool:
    """Without one, `webbrowser` would take over the terminal with a text browser."""
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


async def run(config: Config) -> int:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("deadpan").setLevel(logging.INFO)
    discord_token, telegram_token = (os.environ.get(name, "").strip() for name in ("DISCORD_TOKEN", "TELEGRAM_TOKEN"))
    if not (config.page.enabled or discord_token or telegram_token):
        raise SetupError("Nothing to run: page.enabled is false, and neither DISCORD_TOKEN nor TELEGRAM_TOKEN is set.")

    async with AsyncExitStack() as stack:
        store = stack.enter_context(closing(Store.open(config.bot)))
        log.info("Loading the models. The first start downloads 7.5 GB.")
        service = await stack.enter_async_context(Service(config.models))
        bot = await stack.enter_async_context(Bot(config.bot, store, service))

        stop = asyncio.Event()
        with suppress(NotImplementedError):  # Windows
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
        endings: list[asyncio.Future[object]] = [asyncio.ensure_future(stop.wait())]
        if discord_token:
            endings.append(await stack.enter_async_context(connect_discord(bot, config.discord, discord_token)))
        if telegram_token:
            endings.append(await stack.enter_async_context(connect_telegram(bot, config.telegram, telegram_token)))
        if config.page.enabled:
            url = await stack.enter_async_context(serve_page(bot, config.page))
            print(f"The local chat is at {url}", flush=True)
            if config.page.open_browser and has_desktop():
                await asyncio.to_thread(webbrowser.open, url)
        # Closed first, so that whoever is waiting is told while the connections still stand.
        stack.push_async_callback(service.close)

        ended, _ = await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
        for ending in ended:
            ending.result()
        return 0 if stop.is_set() else 1
