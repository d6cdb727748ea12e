"""How requests to Discord fail, and how to say so without quoting a chat or a token."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import aiohttp
import discord

from deadpan.bot.events import Undelivered

log = logging.getLogger(__name__)
REQUEST_FAILURES = (discord.HTTPException, discord.RateLimited, aiohttp.ClientError, OSError)

UNKNOWN_WEBHOOK = 10015
UNKNOWN_INTERACTION = 10062
INVALID_WEBHOOK_TOKEN = 50027


def is_expiry(error: Exception) -> bool:
    """Whether an interaction can no longer be answered through its token."""
    codes = (UNKNOWN_WEBHOOK, UNKNOWN_INTERACTION, INVALID_WEBHOOK_TOKEN)
    return isinstance(error, discord.HTTPException) and error.code in codes


def describe(error: Exception) -> str:
    """An error's own text may hold an address, and an interaction's address holds its token."""
    if isinstance(error, discord.HTTPException):
        return f"HTTP {error.status}, code {error.code}"
    return type(error).__name__


@contextmanager
def as_undelivered(needs: str, reason: str = "Discord wouldn't take that. Try again in a moment.") -> Iterator[None]:
    """`needs` is what is missing if Discord forbids the request."""
    try:
        yield
    except discord.Forbidden:
        raise Undelivered(f"I need {needs} here.", needs) from None
    except REQUEST_FAILURES as error:
        log.warning("Dropped something that Discord did not take (%s).", describe(error))
        raise Undelivered(reason) from None
