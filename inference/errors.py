"""Logs a failure without its message, which may quote a chat or hold a token."""

import logging
import traceback


def log_failure(log: logging.Logger, what: str, error: BaseException) -> None:
    log.error("%s: %s\n%s", what, type(error).__name__, "".join(traceback.format_tb(error.__traceback__)).rstrip())
