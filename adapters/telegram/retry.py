"""Repeats a Bot API call through flood limits and brief outages, with or without a host's rate limiter."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import TypeVar

from telegram.error import BadRequest, NetworkError, RetryAfter, TimedOut

Result = TypeVar("Result")

MAX_FLOOD_WAITS = 5
OUTAGE_PAUSES = (0.5, 2, 5)


def seconds_to_wait(error: RetryAfter) -> float:
    wait = error.retry_after
    return wait.total_seconds() if isinstance(wait, timedelta) else wait


async def patiently(call: Callable[[], Awaitable[Result]]) -> Result:
    """Only this call waits. AIORateLimiter's own retries would halt every chat for one chat's 429."""
    flood_waits = 0
    pauses = iter(OUTAGE_PAUSES)
    while True:
        try:
            return await call()
        except RetryAfter as error:
            flood_waits += 1
            if flood_waits > MAX_FLOOD_WAITS:
                raise
            await asyncio.sleep(seconds_to_wait(error))
        except (BadRequest, TimedOut):
            # Both are NetworkErrors. One would fail again, and the other may have been delivered.
            raise
        except NetworkError:
            if (pause := next(pauses, None)) is None:
                raise
            await asyncio.sleep(pause)
