"""Passes Discord's events to the bot. It syncs no commands and leaves a host's logging alone."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import discord
from cachetools import TTLCache
from discord.ext import commands

from deadpan.adapters.answering import Answering
from deadpan.adapters.discord import translation
from deadpan.adapters.discord.commands import AppCommand, build_commands
from deadpan.adapters.discord.joining import greeting_channel
from deadpan.adapters.discord.outbox import DiscordOutbox
from deadpan.adapters.discord.responder import InteractionResponder
from deadpan.bot.core import Bot
from deadpan.bot.events import Command, Picture
from deadpan.inference.errors import log_failure
from deadpan.inference.types import SetupError

log = logging.getLogger(__name__)
TOKEN_SECONDS = 15 * 60


@contextmanager
def _failures_logged() -> Iterator[None]:
    """discord.py would log the error's text, which may quote a chat."""
    try:
        yield
    except Exception as error:
        log_failure(log, "A Discord event failed", error)


class DeadpanCog(commands.Cog, name="Deadpan"):
    def __init__(self, client: commands.Bot | commands.AutoShardedBot, bot: Bot) -> None:
        self._client, self._bot = client, bot
        self._outbox = DiscordOutbox(client)
        self._commands = build_commands(self._run_command, bot.renamed)
        self._registered: list[AppCommand] = []
        self._answering = Answering()
        self._thinking: TTLCache[int, bool] = TTLCache(10_000, TOKEN_SECONDS)
        self._uploads: TTLCache[int, Sequence[Picture]] = TTLCache(10_000, TOKEN_SECONDS)

    async def cog_load(self) -> None:
        try:
            for command in self._commands:
                self._client.tree.add_command(command)
                self._registered.append(command)
        except discord.app_commands.AppCommandError as error:
            self._unregister()
            if isinstance(error, discord.app_commands.CommandAlreadyRegistered):
                raise SetupError(
                    f'Your bot already has "{error.name}". Give Deadpan\'s another name in bot.renamed, '
                    "or with load_config(renamed=...)."
                ) from None
            raise

    async def cog_unload(self) -> None:
        await self._answering.finish()
        self._unregister()
        # Left unanswered, a member would watch the bot think for a quarter of an hour.
        await self._answering.decline()

    @commands.Cog.listener()
    async def on_interaction(self, interaction: discord.Interaction) -> None:
        with _failures_logged():
            if press := translation.press(interaction):
                self._answering.start(self._bot.on_press(press, InteractionResponder(interaction, self._outbox)))

    @commands.Cog.listener()
    async def on_message(self, source: discord.Message) -> None:
        with _failures_logged():
            if source.flags.loading and source.author == self._client.user:
                # Noted once it is filled in, as it may then show a slash command's picture.
                self._thinking[source.id] = True
            elif translation.is_conversation(source):
                message = translation.message(source, translation.place_of_message(source), self._client)
                upload = self._uploads.pop(source.interaction_metadata.id, ()) if source.interaction_metadata else ()
                if upload and message.pictures:
                    # A card may take the copy's place, so "the latest picture" reads the upload itself.
                    message = replace(message, pictures=upload)
                self._bot.on_message(message, self._outbox, is_command=source.author == self._client.user)

    @commands.Cog.listener()
    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        source = event.message
        if self._thinking.pop(source.id, False):
            await self.on_message(source)
            return
        with _failures_logged():
            if translation.is_conversation(source):
                self._bot.on_edit(translation.message(source, translation.place_of_message(source), self._client))

    @commands.Cog.listener()
    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        self._bot.on_delete(translation.place(event.guild_id, event.channel_id), {str(event.message_id)})

    @commands.Cog.listener()
    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        self._bot.on_delete(translation.place(event.guild_id, event.channel_id), set(map(str, event.message_ids)))

    @commands.Cog.listener("on_raw_reaction_add")
    @commands.Cog.listener("on_raw_reaction_remove")
    async def on_raw_reaction(self, event: discord.RawReactionActionEvent) -> None:
        with _failures_logged():
            self._bot.on_reaction(translation.reaction(event, self._client), self._outbox)

    @commands.Cog.listener()
    async def on_guild_channel_update(self, _: discord.abc.GuildChannel, channel: discord.abc.GuildChannel) -> None:
        self._outbox.spoiler_channels.forget(channel.id)

    @commands.Cog.listener("on_guild_join")
    @commands.Cog.listener("on_guild_available")
    async def on_guild_seen(self, guild: discord.Guild) -> None:
        with _failures_logged():
            if channel := greeting_channel(guild):
                self._bot.on_joined(translation.place(guild.id, channel.id, channel), self._outbox)

    @commands.Cog.listener()
    async def on_guild_remove(self, guild: discord.Guild) -> None:
        self._bot.on_removed(translation.chat(guild.id))

    async def _run_command(
        self,
        interaction: discord.Interaction,
        name: str,
        argument: str = "",
        *,
        choice: str = "",
        upload: discord.Attachment | None = None,
        pointed_at: discord.Message | None = None,
        member: discord.User | None = None,
    ) -> None:
        with _failures_logged():
            place = translation.place_of_interaction(interaction)
            command = Command(
                str(interaction.id),
                place,
                translation.asker(interaction),
                name,
                argument,
                own_post=translation.upload(interaction, upload) if upload else None,
                pointed_at=translation.message(pointed_at, place, self._client) if pointed_at else None,
                choice=choice,
                member=translation.person(member) if member else None,
            )
            if command.own_post:
                self._uploads[interaction.id] = command.own_post.pictures
            responder = InteractionResponder(interaction, self._outbox, upload)
            self._answering.start(self._bot.on_command(command, responder))

    def _unregister(self) -> None:
        while self._registered:
            command = self._registered.pop()
            is_menu = isinstance(command, discord.app_commands.ContextMenu)
            kind = discord.AppCommandType.message if is_menu else discord.AppCommandType.chat_input
            self._client.tree.remove_command(command.name, type=kind)
