"""Times each feature through each interface, beside stock transformers. From the checkout, on a quiet machine:

python -m benchmarks.speed [--repeats N]
"""

import argparse
import asyncio
import tempfile
import time
from contextlib import AsyncExitStack, closing

import psutil

from benchmarks.timing import HEADING, HUGE, measure
from deadpan.adapters.discord.client import connect as connect_discord
from deadpan.adapters.page.server import serve
from deadpan.adapters.telegram.client import connect as connect_telegram
from deadpan.bot.config import BotSettings, PageSettings, TelegramSettings
from deadpan.bot.core import Bot
from deadpan.bot.events import Chat, Message, Person, Place
from deadpan.bot.ranking import rank
from deadpan.bot.store import Store
from deadpan.inference.service import Service
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import PoemRequest, RoastRequest, TagsRequest
from deadpan.training.recipe import CORPUS, read_table
from tests.adapters.discord.fake import FakeDiscord
from tests.adapters.discord.model import User
from tests.adapters.page.driver import Tab, chromium
from tests.adapters.telegram.fake_server import FakeTelegram


async def through_the_library(service: Service, repeats: int) -> None:
    await measure("roast", repeats, lambda photo: service.write(RoastRequest(photo, seed=0)))
    await measure("poem", repeats, lambda photo: service.write(PoemRequest(photo, seed=0)))
    await measure("tags", repeats, lambda photo: service.tags(TagsRequest([photo])))
    await measure("tags, 48 megapixels", repeats, lambda photo: service.tags(TagsRequest([photo])), HUGE)
    lines = [row["text"] for row in read_table(CORPUS / "chat-lines.tsv", "\t")]
    for count in (5, 500):
        thread = [Message(str(n), Place(Chat("", "")), Person(str(n % 3), ""), 0, lines[n]) for n in range(count)]
        await measure(f"funniest, {count} messages", repeats, lambda _, thread=thread: rank(thread, service))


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
        tab, group = await Tab.open(await stack.enter_async_context(chromium()), url, seconds=60), telegram.group()

        async def on_discord(photo: bytes) -> None:
            asked = await discord.slash(User("ann"), discord.general, "roast", picture=discord.file("a.jpg", photo))
            await asked.answer(seconds=60)

        async def on_telegram(photo: bytes) -> None:
            group.photo(telegram.user("Ann"), photo, "/roast")
            await group.next_reply(60)

        await measure("roast on Discord", repeats, on_discord)
        await measure("roast on Telegram", repeats, on_telegram)
        await measure("roast on the page", repeats, lambda photo: tab.ask("/roast", photo))


async def main(repeats: int) -> None:
    settings, start = ModelSettings(), time.perf_counter()
    async with Service(settings) as service:
        print(f"Models loaded in {time.perf_counter() - start:.1f} s\n\n{HEADING}")
        await through_the_library(service, repeats)
        await through_the_chats(service, repeats)
        resident = psutil.Process(service.process.pid).memory_info().rss / 2**30

    from benchmarks.stock import Stock
    from deadpan.inference.runtime import Runtime

    stock = Stock(settings, Runtime.choose().device)
    for job in ("roast", "poem"):
        await measure(
            f"{job}, stock transformers", repeats, lambda photo, job=job: asyncio.to_thread(stock.write, job, photo)
        )
    print(f"\nThe model process held {resident:.1f} GiB.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    asyncio.run(main(parser.parse_args().repeats))
