"""Keeps the chat libraries from logging what must stay private."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager

SILENT = logging.CRITICAL + 1


@contextmanager
def held_down(libraries: Collection[str], level: int) -> Iterator[None]:
    """The libraries log nothing below `level`, even through a child logger that has a level of its own."""
    names = {*libraries, *(name for name in logging.root.manager.loggerDict if name.partition(".")[0] in libraries)}
    before = {logger: logger.level for logger in map(logging.getLogger, names)}
    for logger in before:
        logger.setLevel(max(logger.getEffectiveLevel(), level))
    try:
        yield
    finally:
        for logger, own_level in before.items():
            logger.setLevel(own_level)
