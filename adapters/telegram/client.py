"""Runs Deadpan as a Telegram bot of its own."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from urllib.parse import urlsplit

from telegram.error import InvalidToken, TelegramError
from telegram.ext import AIORateLimiter, ApplicationBuilder

from deadpan.adapters.loggers import SILENT, held_down
from deadpan.adapters.telegram.handlers import AnyApplication, Handlers
from deadpan.adapters.telegram.polling import REJECTED_TOKEN, Poller, is_rejected_token
from deadpan.adapters.telegram.retry import patiently
from deadpan.bot.commands import COMMANDS
from deadpan.bot.config import TelegramSettings
from deadpan.bot.core import Bot
from deadpan.inference.types import SetupError

log = logging.getLogger(__name__)

# These log addresses, which hold the token, and whole updates, some of them at CRITICAL.
INDISCREET_LOGGERS = ("telegram", "httpx", "httpcore")
REQUEST_SECONDS = 20
PRIVACY_MODE = (
    "Telegram's privacy mode is on, so the bot sees photos and talk only in groups where it is an admin. "
    "To turn it off, send /setprivacy to @BotFather, then add the bot to each group again."
)


@asynccontextmanager
async def signed_in(settings: TelegramSettings, token: str) -> AsyncIterator[AnyApplication]:
    async with AsyncExitStack() as stack:
        stack.enter_context(held_down(INDISCREET_LOGGERS, SILENT))
        application = _build(settings, token.strip())
        # Application.shutdown leaves the connections open after a failed start.
        stack.push_async_callback(application.bot.shutdown)
        stack.push_async_callback(application.shutdown)
        with api_failures_named(settings):
            await application.initialize()
        yield application


@asynccontextmanager
async def connect(bot: Bot, settings: TelegramSettings, token: str) -> AsyncIterator[asyncio.Task[None]]:
    """Ready on entry. The task that it yields ends only if the token is revoked, with a SetupError."""
    async with signed_in(settings, token) as application, AsyncExitStack() as stack:
        api, menu = application.bot, [(bot.renamed.get(name, name), about) for name, about in COMMANDS.items()]
        with api_failures_named(settings):
            await patiently(api.delete_webhook)  # Telegram refuses polling while one is set.
            await patiently(lambda: api.set_my_commands(menu))
        log.info("Telegram: connected as @%s", api.username)
        if not api.can_read_all_group_messages:
            log.warning(PRIVACY_MODE)

        handlers, poller = Handlers(bot, application), Poller(application)
        handlers.add()
        stack.push_async_callback(handlers.remove)
        await poller.check_in()
        stack.push_async_callback(poller.check_in)
        polling = asyncio.create_task(poller.run(), name="telegram")
        try:
            yield polling
        finally:
            polling.cancel()
            await asyncio.gather(polling, return_exceptions=True)


def _build(settings: TelegramSettings, token: str) -> AnyApplication:
    if not re.fullmatch(r"\d+:[\w-]+", token, re.ASCII):
        raise SetupError("TELEGRAM_TOKEN is not a bot token. Copy all of it from @BotFather: digits, a colon, a key.")
    address = settings.api_url.rstrip("/")
    return (
        ApplicationBuilder()
        .token(token)
        .base_url(f"{address}/bot")
        .base_file_url(f"{address}/file/bot")
        .read_timeout(REQUEST_SECONDS)
        # Its limit per group counts typing states as messages, so waiting would use up the replies' share.
        .rate_limiter(AIORateLimiter(group_max_rate=0))
        .updater(None)
        .job_queue(None)
        .build()
    )


@contextmanager
def api_failures_named(settings: TelegramSettings) -> Iterator[None]:
    try:
        yield
    except (TelegramError, LookupError, TypeError, AttributeError) as error:  # Or JSON from some other service.
        if is_rejected_token(error) or is_rejected_token(error.__cause__):
            raise SetupError(REJECTED_TOKEN) from None
        host = urlsplit(settings.api_url).netloc.rpartition("@")[2]
        cause = "404 Not Found" if isinstance(error, InvalidToken) else type(error).__name__
        raise SetupError(
            f"Can't reach Telegram's Bot API at {host} ({cause}). Check the network and telegram.api_url."
        ) from None
