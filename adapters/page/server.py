"""Starts and stops the local group-chat page."""

import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from deadpan.adapters.guard import add_headers, guard, is_loopback
from deadpan.adapters.listening import listening
from deadpan.adapters.page.actions import MAX_ACTION_BYTES
from deadpan.adapters.page.chat import GroupChat
from deadpan.adapters.page.routes import Routes, explain_failures
from deadpan.bot.config import PageSettings
from deadpan.bot.core import Bot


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
    try:
        async with listening(app, settings.host, settings.port, "page") as origin:
            yield origin + home
    finally:
        await chat.close()
