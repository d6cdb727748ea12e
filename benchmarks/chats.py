"""The speed benchmark's part for the real Discord and Telegram clients, against their fakes, and for the page."""

import itertools
import tempfile
import time
from contextlib import AsyncExitStack, closing

from benchmarks.timing import FEW, measure, report, talk, timed
from deadpan.adapters.discord.client import connect as connect_discord
from deadpan.adapters.page.server import serve
from deadpan.adapters.telegram.client import connect as connect_telegram
from deadpan.bot.config import BotSettings, PageSettings, TelegramSettings
from deadpan.bot.core import Bot
from deadpan.bot.store import Store
from deadpan.inference.service import Service
from tests.adapters.discord.fake import FakeDiscord
from tests.adapters.discord.model import User
from tests.adapters.page.driver import Tab, chromium
from tests.adapters.telegram.fake_server import FakeTelegram

SHORT, LONG = 5, 100  # Discord gives the last hundred messages.


async def through_the_chats(service: Service, repeats: int) -> None:
    async with AsyncExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        settings = BotSettings(database=f"{folder}/db", key_file=f"{folder}/key", requests_per_minute=1000)
        bot = await stack.enter_async_context(
            Bot(settings, stack.enter_context(closing(Store.open(settings))), service)
        )
        discord, telegram = [await stack.enter_async_context(fake()) for fake in (FakeDiscord, FakeTelegram)]
        await stack.enter_async_context(connect_discord(bot, discord.settings, discord.token))
        await stack.enter_async_context(connect_telegram(bot, TelegramSettings(api_url=telegram.url), telegram.token))
        url = await stack.enter_async_context(serve(bot, PageSettings(port=0)))
        tab = await Tab.open(await stack.enter_async_context(chromium()), url, seconds=60)

        async def on_discord(command: str, photo: bytes) -> None:
            asked = await discord.slash(User("ann"), discord.general, command, picture=discord.file("a.jpg", photo))
            await asked.answer(seconds=60)

        async def on_telegram(command: str, photo: bytes) -> None:
            group = telegram.group()  # A new one, or the wait would be for Telegram's limit on messages to a group.
            group.photo(telegram.user("Ann"), photo, f"/{command}")
            await group.next_reply(60)

        async def on_the_page(command: str, photo: bytes) -> None:
            await tab.ask(f"/{command}", photo)

        for name, ask in {"Discord": on_discord, "Telegram": on_telegram, "the page": on_the_page}.items():
            for command in ("roast", "poem", "tags"):
                await measure(f"{command}, on {name}", repeats, lambda photo, a=ask, c=command: a(c, photo))

        async def funniest_on_discord(texts: list[str]) -> float:
            channel, ann = await discord.add_channel(), User("ann")
            for text in texts:
                await discord.post(ann, channel, text)
            start = time.perf_counter()
            await (await discord.slash(ann, channel, "funniest")).answer(seconds=60)
            return time.perf_counter() - start

        async def funniest_on_telegram(texts: list[str]) -> float:
            chat = telegram.private_chat(ann := telegram.user("Ann"))  # In a group, each member must opt in first.
            for text in texts:
                chat.say(ann, text)
            await telegram.delivered()
            return await timed(chat.ask, ann, "/funniest")

        async def funniest_on_the_page(texts: list[str]) -> float:
            for text in texts:
                await tab.say(text)
            return await timed(tab.ask, "/funniest")

        platforms = {"Discord": funniest_on_discord, "Telegram": funniest_on_telegram}
        threads = [*itertools.product(platforms.items(), (SHORT, LONG)), (("the page", funniest_on_the_page), SHORT)]
        for (name, ask), count in threads:
            seconds = [await ask([one["text"] for one in talk(count)]) for _ in range(FEW)]
            report(f"funniest of {count}, on {name}", seconds)
