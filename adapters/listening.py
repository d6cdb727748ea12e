"""Puts an aiohttp application on a port, for the page and for the HTTP API."""

import errno
import ipaddress
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from deadpan.inference.types import SetupError


@asynccontextmanager
async def listening(app: web.Application, host: str, port: int, table: str) -> AsyncIterator[str]:
    """Yield the origin to reach it at. `table` is where config.toml sets the host and port."""
    # aiohttp's own logs quote paths and malformed requests, which may hold a token or a message.
    silent = logging.Logger("silent", logging.CRITICAL + 1)
    runner = web.AppRunner(app, access_log=None, logger=silent, shutdown_timeout=1)
    await runner.setup()
    try:
        await _start(web.TCPSite(runner, host, port), host, port, table)
        address, bound_port, *_ = runner.addresses[0]
        yield f"http://{_url_host(address)}:{bound_port}"
    finally:
        await runner.cleanup()


async def _start(site: web.TCPSite, host: str, port: int, table: str) -> None:
    try:
        await site.start()
    except (OSError, UnicodeError) as error:
        problem = {errno.EADDRINUSE: "is already in use", errno.EACCES: "needs more privileges"}
        if isinstance(error, OSError) and error.errno in problem:
            raise SetupError(
                f"{table}.port: port {port} {problem[error.errno]}. Choose another, or 0 for any free one."
            ) from None
        raise SetupError(f"{table}.host: cannot listen on {host}: {error}") from None


def _url_host(bound_address: str) -> str:
    address = ipaddress.ip_address(bound_address)
    if address.version == 6:
        return "[::1]" if address.is_unspecified else f"[{address}]"
    return "127.0.0.1" if address.is_unspecified else str(address)
