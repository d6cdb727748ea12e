"""Adds Deadpan, with its database and models, to a host's Application."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from deadpan.adapters.telegram.handlers import AnyApplication, Handlers
from deadpan.bot.assembly import running_bot
from deadpan.bot.config import Config


@asynccontextmanager
async def plugged_in(application: AnyApplication, config: Config | None = None) -> AsyncIterator[None]:
    """For a host that starts and stops its Application itself. Leave it before the Application shuts down."""
    async with running_bot(config) as bot:
        handlers = Handlers(bot, application)
        handlers.add()
        try:
            yield
        finally:
            await handlers.remove()


def add_deadpan(application: AnyApplication, config: Config | None = None) -> None:
    """For `run_polling` and `run_webhook`. The hooks that the host has set still run."""
    running = AsyncExitStack()
    post_init, post_stop, post_shutdown = application.post_init, application.post_stop, application.post_shutdown

    async def start(_: AnyApplication) -> None:
        await running.enter_async_context(plugged_in(application, config))
        if post_init:
            await post_init(application)

    async def stop(_: AnyApplication) -> None:
        await running.aclose()
        if post_stop:
            await post_stop(application)

    async def shut_down(_: AnyApplication) -> None:
        await running.aclose()  # The library skips `post_stop` after a failed start.
        if post_shutdown:
            await post_shutdown(application)

    application.post_init, application.post_stop, application.post_shutdown = start, stop, shut_down
