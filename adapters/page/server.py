"""Starts and stops the local group-chat page."""

import errno
import ipaddress
import logging
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from deadpan.adapters.page.actions import MAX_ACTION_BYTES
from deadpan.adapters.page.chat import GroupChat
from deadpan.adapters.page.guard import add_headers, guard, is_loopback
from deadpan.adapters.page.routes import Routes, explain_failures
from deadpan.bot.config import PageSettings
from deadpan.bot.core import Bot
from deadpan.inference.types import SetupError


@asynccontextmanager
async def serve(bot: Bot, settings: PageSettings) -> AsyncIterator[str]:
    """Yield the page's URL. Beyond loopback it holds the access token, so keep it out of logs."""
    token = "" if is_loopback(settings.host) else secrets.token_urlsafe(16)
    home = f"/{token}/" if token else "/"
    chat = GroupChat(bot)
    routes = Routes(chat)
    app = web.Application(middlewares=[guard(token), explain_failures], client_max_size=MAX_ACTION_BYTES)
    app.add_routes(routes.under(home))
    app.on_response_prepare.append(add_headers)
    app.on_shutdown.append(routes.close_sockets)
    # aiohttp's own logs quote paths and malformed requests, which may hold the token or a message.
    silent = logging.Logger("silent", logging.CRITICAL + 1)
    runner = web.AppRunner(app, access_log=None, logger=silent, shutdown_timeout=1)
    await runner.setup()
    try:
        await _listen(runner, settings)
        address, port, *_ = runner.addresses[0]
        yield f"http://{_url_host(address)}:{port}{home}"
    finally:
        await runner.cleanup()
        await chat.close()


async def _listen(runner: web.AppRunner, settings: PageSettings) -> None:
    try:
        await web.TCPSite(runner, settings.host, settings.port).start()
    except (OSError, UnicodeError) as error:
        problem = {errno.EADDRINUSE: "is already in use", errno.EACCES: "needs more privileges"}
        if isinstance(error, OSError) and error.errno in problem:
            raise SetupError(
                f"page.port: port {settings.port} {problem[error.errno]}. Choose another, or 0 for any free one."
            ) from None
        raise SetupError(f"page.host: cannot listen on {settings.host}: {error}") from None


def _url_host(bound_address: str) -> str:
    address = ipaddress.ip_address(bound_address)
    if address.version == 6:
        return "[::1]" if address.is_unspecified else f"[{address}]"
    return "127.0.0.1" if address.is_unspecified else str(address)
