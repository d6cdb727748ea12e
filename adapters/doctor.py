"""`deadpan doctor`: names what is wrong and the cure. It downloads nothing, and does not disturb a running bot."""

import os
from collections.abc import AsyncIterator
from contextlib import closing

from deadpan.adapters.discord.checkup import check_discord
from deadpan.adapters.findings import Finding
from deadpan.adapters.machine import check_device, check_memory, check_models
from deadpan.adapters.telegram.checkup import check_telegram
from deadpan.bot.assembly import choose_inference, secret
from deadpan.bot.config import Config
from deadpan.bot.storage_files import locate_files
from deadpan.bot.store import Store
from deadpan.inference.types import SetupError


async def _check_storage(config: Config) -> AsyncIterator[Finding]:
    database, key_file = locate_files(config.bot)
    if database.exists():
        with closing(Store.open(config.bot, as_copy=True)):
            yield Finding("ok", "Database", f"{database} opens with the key {key_file}.")
    for path, setting in ((database, "bot.database"), (key_file, "bot.key_file")):
        folder = next(folder for folder in path.absolute().parents if folder.exists())
        if (path == database or not path.exists()) and not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise SetupError(f"Cannot write in {folder}. Change its owner, or set {setting}.")
    if not database.exists():
        yield Finding("ok", "Database", f"The first start makes {database}, with the key {key_file}.")
    if database.absolute().parent == key_file.absolute().parent:
        yield Finding("note", "Key", "It lies beside the database. Move it elsewhere, and set bot.key_file.")


async def _check_server(config: Config) -> AsyncIterator[Finding]:
    server = choose_inference(config.models)
    await server.start()
    await server.close()
    yield Finding("ok", "Models", "The server in models.server_url answers. Run `deadpan doctor` there for its device.")


async def _no_token(platform: str, variable: str) -> AsyncIterator[Finding]:
    yield Finding("note", platform, f"Off. To turn it on, set {variable}.")


def _checks(config: Config) -> dict[str, AsyncIterator[Finding]]:
    discord, telegram = secret("DISCORD_TOKEN"), secret("TELEGRAM_TOKEN")
    checks = {
        "Database": _check_storage(config),
        "Discord": check_discord(config, discord) if discord else _no_token("Discord", "DISCORD_TOKEN"),
        "Telegram": check_telegram(config, telegram) if telegram else _no_token("Telegram", "TELEGRAM_TOKEN"),
    }
    if config.models.server_url:
        return checks | {"Models": _check_server(config)}
    return checks | {
        "Device": check_device(config.models),
        "Memory": check_memory(config.models),
        "Models": check_models(config.models),
    }


async def doctor(config: Config) -> int:
    verdicts = []

    def show(finding: Finding) -> None:
        verdicts.append(finding.verdict)
        # A server's or group's name must not drive the terminal.
        text = "".join(character if character.isprintable() else " " for character in finding.text)
        print(f"{finding.verdict:<5} {finding.subject}: {text}", flush=True)

    for subject, check in _checks(config).items():
        try:
            async for finding in check:
                show(finding)
        except SetupError as error:
            show(Finding("FAIL", subject, str(error)))
    return int("FAIL" in verdicts)
