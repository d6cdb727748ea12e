"""For `await client.load_extension("deadpan.adapters.discord.extension")`. Settings come from `client.deadpan`."""

from contextlib import AsyncExitStack

from discord.ext import commands

from deadpan.adapters.discord.cog import DeadpanCog
from deadpan.bot.assembly import running_bot

# discord.py runs this module afresh for each load, and calls `teardown` after a failed `setup` too.
_running = AsyncExitStack()


async def setup(client: commands.Bot) -> None:
    bot = await _running.enter_async_context(running_bot(getattr(client, "deadpan", None)))
    cog = DeadpanCog(client, bot)
    await client.add_cog(cog)
    _running.push_async_callback(client.remove_cog, cog.qualified_name)


async def teardown(_: commands.Bot) -> None:
    await _running.aclose()
