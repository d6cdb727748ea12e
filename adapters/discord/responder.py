"""Answers one interaction, within Discord's rules on deadlines and on who sees what."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

import discord

from deadpan.adapters.discord import rendering, translation
from deadpan.adapters.discord.failures import REQUEST_FAILURES, as_undelivered, is_expiry
from deadpan.adapters.discord.history import fetch_history
from deadpan.adapters.discord.outbox import DiscordOutbox
from deadpan.adapters.discord.pictures import card_to_show, copy_to_show
from deadpan.adapters.discord.rendering import NO_MENTIONS
from deadpan.bot.events import Button, Message, Rank, Reply, Undelivered

log = logging.getLogger(__name__)
THINKING = Button("Thinking…", "thinking")
CANNOT_SHOW = "I couldn't show the picture: it is too large, or I may not attach files here."
TO_ATTACH = "the Attach Files permission"
TO_SEND = "the Send Messages permission"

Route = Callable[[Reply], Awaitable[None]]


class InteractionResponder:
    """`upload` is a slash command's attachment. Nobody else sees it unless the reply shows it."""

    def __init__(
        self,
        interaction: discord.Interaction,
        outbox: DiscordOutbox,
        upload: discord.Attachment | None = None,
    ) -> None:
        self._interaction, self.outbox, self._upload = interaction, outbox, upload
        self._pressed = interaction.message
        self._is_thinking = False

    @asynccontextmanager
    async def working(self) -> AsyncIterator[None]:
        response, self._is_thinking = self._interaction.response, True
        # If this comes too late, the answer goes out as an ordinary message.
        with suppress(*REQUEST_FAILURES):
            if self._pressed:
                # Deferring a press would show nothing at all.
                view = rendering.buttons([THINKING], disabled=True)
                await response.edit_message(view=view, allowed_mentions=NO_MENTIONS)
            else:
                await response.defer(thinking=True)
        yield

    async def rank(self) -> Rank:
        permissions = self._interaction.permissions
        if self._interaction.guild_id is None or permissions.manage_guild or permissions.administrator:
            return Rank.ADMIN
        return Rank.MODERATOR if permissions.manage_messages else Rank.MEMBER

    async def history(self) -> Sequence[Message] | None:
        return await fetch_history(self._interaction)

    async def send(self, reply: Reply) -> None:
        if reply.private:
            await self._deliver(reply, self._send_privately, after_expiry=self._drop_private)
        else:
            await self._deliver(reply, self._send_publicly, after_expiry=self._send_as_message)

    async def edit(self, reply: Reply) -> None:
        if reply.card and not self._may_attach():
            raise Undelivered(f"I need {TO_ATTACH} here to show a card.", TO_ATTACH)
        await self._deliver(reply, self._edit_pressed, after_expiry=self._edit_as_message)

    async def remove(self) -> None:
        # Through the interaction, which needs no permission and reaches a private message too.
        with as_undelivered("the View Channels permission"):
            await self._interaction.response.defer()
            with suppress(discord.NotFound):
                await self._interaction.delete_original_response()

    async def _deliver(self, reply: Reply, route: Route, after_expiry: Route) -> None:
        channel_id = self._interaction.channel_id
        if reply.about and not reply.links and channel_id and await self.outbox.spoiler_channels.include(channel_id):
            reply = replace(reply, spoiler=True)
        with as_undelivered(TO_SEND):
            try:
                await route(reply)
            except discord.HTTPException as error:
                if not is_expiry(error):
                    raise
                log.warning("A Discord interaction expired before its answer was ready.")
                await after_expiry(reply)

    async def _send_publicly(self, reply: Reply) -> None:
        interaction, view = self._interaction, rendering.buttons(reply.buttons)
        text, files = await self._with_upload(reply)
        if interaction.response.is_done():
            await interaction.edit_original_response(
                content=text, attachments=files, view=view, allowed_mentions=NO_MENTIONS
            )
        else:
            await interaction.response.send_message(text, files=files, view=view, allowed_mentions=NO_MENTIONS)

    async def _send_privately(self, reply: Reply) -> None:
        interaction, text, view = self._interaction, rendering.content(reply), rendering.buttons(reply.buttons)
        if not interaction.response.is_done():
            await interaction.response.send_message(text, view=view, ephemeral=True, allowed_mentions=NO_MENTIONS)
            return
        if self._pressed and self._is_thinking:
            await interaction.edit_original_response(view=_buttons_of(self._pressed), allowed_mentions=NO_MENTIONS)
        elif self._is_thinking:
            # While the thinking state lasts, a follow-up replaces it, and is just as public.
            await interaction.edit_original_response(content="…", allowed_mentions=NO_MENTIONS)
        await interaction.followup.send(text, view=view, ephemeral=True, allowed_mentions=NO_MENTIONS)
        if not self._pressed:
            with suppress(*REQUEST_FAILURES):  # The member has their answer.
                await interaction.delete_original_response()

    async def _edit_pressed(self, reply: Reply) -> None:
        interaction = self._interaction
        edit = (
            interaction.edit_original_response if interaction.response.is_done() else interaction.response.edit_message
        )
        text, view = rendering.content(reply), rendering.components(reply, interaction.guild)
        await edit(content=text, attachments=_card_of(reply), view=view, allowed_mentions=NO_MENTIONS)

    async def _send_as_message(self, reply: Reply) -> None:
        channel = self._interaction.channel
        if isinstance(channel, discord.abc.Messageable):
            text, files = await self._with_upload(reply)
            await channel.send(text, files=files, view=rendering.buttons(reply.buttons), allowed_mentions=NO_MENTIONS)

    async def _edit_as_message(self, reply: Reply) -> None:
        if self._pressed and not self._pressed.flags.ephemeral:
            text, view = rendering.content(reply), rendering.buttons(reply.buttons)
            await self._pressed.edit(content=text, attachments=_card_of(reply), view=view, allowed_mentions=NO_MENTIONS)

    async def _drop_private(self, _dropped: Reply) -> None:
        """Without its token, a private answer has nowhere to go."""
        if self._pressed and self._is_thinking:
            await self._pressed.edit(view=_buttons_of(self._pressed), allowed_mentions=NO_MENTIONS)
        raise Undelivered("That took too long.")

    async def _with_upload(self, reply: Reply) -> tuple[str, list[discord.File]]:
        interaction, upload = self._interaction, self._upload
        if upload is None:
            return rendering.content(reply), []
        if self._may_attach() and upload.size <= interaction.filesize_limit:
            with suppress(*REQUEST_FAILURES):
                copy = await copy_to_show(upload, interaction.user.id, spoiler=reply.spoiler)
                return rendering.content(reply), [copy]
        return rendering.content(reply, note=CANNOT_SHOW), []

    def _may_attach(self) -> bool:
        return self._interaction.guild_id is None or self._interaction.app_permissions.attach_files


def _card_of(reply: Reply) -> list[discord.File]:
    unchanged: list[discord.File] = discord.utils.MISSING
    return [card_to_show(reply.card, spoiler=reply.spoiler)] if reply.card else unchanged


def _buttons_of(message: discord.Message) -> discord.ui.View:
    return rendering.buttons(translation.buttons(message))
