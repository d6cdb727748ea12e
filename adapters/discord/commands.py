"""Declares the slash commands and message menus."""

import re
from collections.abc import Mapping
from typing import Any, Protocol

import discord
from discord import app_commands

from deadpan.bot.commands import COMMANDS, MAX_ARGUMENT_LENGTH, MENUS, Period
from deadpan.inference.types import Form, Heat

PICTURE_HINT = "Leave it out for the latest picture here"

AppCommand = app_commands.Command[Any, ..., None] | app_commands.ContextMenu


class Run(Protocol):
    async def __call__(
        self,
        interaction: discord.Interaction,
        name: str,
        argument: str = "",
        *,
        choice: str = "",
        upload: discord.Attachment | None = None,
        pointed_at: discord.Message | None = None,
        member: discord.User | None = None,
    ) -> None: ...


def build_commands(run: Run, names: Mapping[str, str]) -> list[AppCommand]:
    """`names` maps a command's or menu's usual name to the one to register it under."""
    commands: list[AppCommand] = [_slash_command(run, name, names.get(name, name)) for name in COMMANDS]
    commands += [_menu(run, name, names.get(label, label)) for label, name in MENUS.items()]
    for command in commands:
        # Installed to a member's account, the bot would speak in servers whose admins never invited it.
        command.allowed_installs = app_commands.AppInstallationType(guild=True, user=False)
        command.allowed_contexts = app_commands.AppCommandContext(guild=True, dm_channel=True, private_channel=False)
    return commands


def _slash_command(run: Run, name: str, shown_name: str) -> app_commands.Command[Any, ..., None]:
    @app_commands.describe(picture=PICTURE_HINT, target="What to aim at", heat="How hard to go")
    async def roast(
        interaction: discord.Interaction,
        picture: discord.Attachment | None = None,
        target: app_commands.Range[str, 1, MAX_ARGUMENT_LENGTH] = "",
        heat: Heat | None = None,
    ) -> None:
        await run(interaction, name, target, choice=heat or "", upload=picture)

    @app_commands.describe(picture=PICTURE_HINT, form="The kind of poem", theme="A mood or theme")
    async def poem(
        interaction: discord.Interaction,
        picture: discord.Attachment | None = None,
        form: Form | None = None,
        theme: app_commands.Range[str, 1, MAX_ARGUMENT_LENGTH] = "",
    ) -> None:
        await run(interaction, name, theme, choice=form or "", upload=picture)

    @app_commands.describe(picture=PICTURE_HINT)
    async def tags(interaction: discord.Interaction, picture: discord.Attachment | None = None) -> None:
        await run(interaction, name, upload=picture)

    @app_commands.describe(period="This conversation, or the week's hall of fame")
    async def funniest(interaction: discord.Interaction, period: Period | None = None) -> None:
        await run(interaction, name, choice=period or "")

    @app_commands.describe(member="A member", hashtags="One or more hashtags")
    async def block(
        interaction: discord.Interaction,
        member: discord.User | None = None,
        hashtags: app_commands.Range[str, 1, MAX_ARGUMENT_LENGTH] = "",
    ) -> None:
        # Typing "#" opens Discord's list of channels, so it may be left out.
        await run(interaction, name, re.sub(r"#*([^\s#,]+)", r"#\1", hashtags), member=member)

    @app_commands.describe(hashtags="One or more hashtags")
    async def own(interaction: discord.Interaction, hashtags: app_commands.Range[str, 1, MAX_ARGUMENT_LENGTH]) -> None:
        await run(interaction, name, hashtags)

    async def without_options(interaction: discord.Interaction) -> None:
        await run(interaction, name)

    with_options: dict[str, Any] = {"roast": roast, "poem": poem, "tags": tags, "funniest": funniest}
    with_options |= {"block": block, "unblock": block, "addtag": own, "removetag": own}
    callback = with_options.get(name, without_options)
    return app_commands.Command(name=shown_name, description=COMMANDS[name], callback=callback)


def _menu(run: Run, name: str, label: str) -> app_commands.ContextMenu:
    async def chosen(interaction: discord.Interaction, message: discord.Message) -> None:
        await run(interaction, name, pointed_at=message)

    return app_commands.ContextMenu(name=label, callback=chosen)
