"""Long polling. The library's Updater dies unseen on a revoked token, and stalls on an update that it can't parse."""

import asyncio
import json
import logging
from contextlib import suppress
from typing import Any, cast
from urllib.parse import urlencode

from telegram import Update
from telegram.error import Conflict, InvalidToken, RetryAfter, TelegramError

from deadpan.adapters.telegram.handlers import ALLOWED_UPDATES, AnyApplication
from deadpan.adapters.telegram.retry import seconds_to_wait
from deadpan.inference.errors import log_failure
from deadpan.inference.types import SetupError

log = logging.getLogger(__name__)

POLL_SECONDS = 30
SLACK_SECONDS = 5
FIRST_PAUSE = 0.5
LONGEST_PAUSE = 30
REJECTED_TOKEN = "Telegram rejected the bot's token. Get the current one from @BotFather and put it in TELEGRAM_TOKEN."


def is_rejected_token(error: BaseException | None) -> bool:
    # The library raises InvalidToken for a 404 too, which any proxy in front of the server may give.
    return isinstance(error, InvalidToken) and "unauthorized" in error.message.lower()


class Poller:
    def __init__(self, application: AnyApplication) -> None:
        self._application = application
        self._offset = 0

    async def run(self) -> None:
        """Outlasts every failure but a revoked token."""
        while True:
            for update in await self._next_updates():
                self._offset = update["update_id"] + 1
                try:
                    await self._application.process_update(Update.de_json(update, self._application.bot))
                except Exception as error:
                    log_failure(log, "Skipped a Telegram update", error)

    async def check_in(self) -> None:
        """Tell Telegram which updates are wanted, and which are handled so that a restart won't repeat them."""
        with suppress(TelegramError):
            await self._get_updates(wait_seconds=0)

    async def _next_updates(self) -> list[dict[str, Any]]:
        pause = FIRST_PAUSE
        while True:
            try:
                return await self._get_updates(POLL_SECONDS)
            except RetryAfter as error:
                await asyncio.sleep(seconds_to_wait(error))
            except TelegramError as error:
                if is_rejected_token(error):
                    raise SetupError(REJECTED_TOKEN) from None
                if pause == FIRST_PAUSE and isinstance(error, Conflict):
                    log.warning("Another program is using this Telegram token. Stop it, or make a second bot.")
                elif pause == FIRST_PAUSE:
                    log.warning("Lost Telegram (%s). Retrying until it is back.", type(error).__name__)
                await asyncio.sleep(pause)
                pause = min(2 * pause, LONGEST_PAUSE)

    async def _get_updates(self, wait_seconds: int) -> list[dict[str, Any]]:
        """Unparsed, so that one odd update cannot take its batch with it."""
        api = self._application.bot
        query = {"offset": self._offset, "timeout": wait_seconds, "allowed_updates": json.dumps(ALLOWED_UPDATES)}
        address = f"{api.base_url}/getUpdates?{urlencode(query)}"
        return cast(list[dict[str, Any]], await api.request.post(address, read_timeout=wait_seconds + SLACK_SECONDS))
