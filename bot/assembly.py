"""Builds a running bot from its settings, for `deadpan run` and for host bots alike."""

import os
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, closing

from deadpan.bot.config import Config
from deadpan.bot.core import Bot
from deadpan.bot.store import Store
from deadpan.inference.service import Service
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import FEATURES, Feature, RunningInference


def secret(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def service_token() -> str:
    return secret("DEADPAN_TOKEN")


def choose_inference(settings: ModelSettings, features: Collection[Feature] = FEATURES) -> RunningInference:
    if not settings.server_url:
        return Service(settings, features)
    from deadpan.inference.remote import RemoteService  # aiohttp is slow to import, and most calls need none.

    return RemoteService(settings, service_token())


@asynccontextmanager
async def running_bot(config: Config | None = None) -> AsyncIterator[Bot]:
    """Opens the database and loads the models on entry, and lets go of both on exit."""
    config = config or Config()
    inference = choose_inference(config.models)
    with closing(Store.open(config.bot)) as store:
        try:
            await inference.start()
            async with Bot(config.bot, store, inference) as bot:
                yield bot
        finally:
            await inference.close()
