"""Answers one interaction, within Discord's rules on deadlines and on who sees what."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

import discord

from deadpan.adapters.discord import rendering, translation
from deadpan.adapters.discord.failures import REQUEST_FAILURES, describe, is_expiry
from deadpan.adapters.discord.history import fetch_history
from deadpan.adapters.discord.pictures import card_to_show, copy_to_show
from deadpan.adapters.discord.rendering import NO_MENTIONS
from deadpan.adapters.discord.spoiler_channels import SpoilerChannels
from deadpan.bot.events import Button, Message, Reply
from deadpan.inference.types import Refusal

log = logging.getLogger(__name__)
THINKING = Button("Thinking…", "thinking")
CANNOT_SHOW = "I couldn't show the picture: it is too large, or I may not attach files here."
MAY_NOT_ATTACH = "I need the Attach Files permission here to show a card."
CARD_NOT_TAKEN = "Discord wouldn't take the card. Try again in a moment."

Route = Callable[[Reply], Awaitable[None]]


class InteractionResponder:
    """`upload` is a slash command's attachment. Nobody else sees it unless the reply shows it."""

    def __init__(
        self,
        interaction: discord.Interaction,
        spoiler_channels: SpoilerChannels,
        upload: discord.Attachment | None = None,
    ) -> None:
        self._interaction, self._spoiler_channels, self._upload = interaction, spoiler_channels, upload
        self._pressed = interaction.message
        self.has_answered = False

    @asynccontextmanager
    async def working(self) -> AsyncIterator[None]:
        response = self._interaction.response
        # If this comes too late, the answer goes out as an ordinary message.
        with suppress(*REQUEST_FAILURES):
            if self._pressed:
                # Deferring a press would show nothing at all.
                view = rendering.buttons([THINKING], disabled=True)
                await response.edit_message(view=view, allowed_mentions=NO_MENTIONS)
            else:
                await response.defer(thinking=True)
        yield

    async def is_admin(self) -> bool:
        permissions = self._interaction.permissions
        return self._interaction.guild_id is None or permissions.manage_guild or permissions.administrator

    async def history(self) -> Sequence[Message] | None:
        return await fetch_history(self._interaction)

    async def send(self, reply: Reply) -> None:
        if reply.private:
            await self._deliver(reply, self._send_privately, after_expiry=self._drop_private)
        else:
            await self._deliver(reply, self._send_publicly, after_expiry=self._send_as_message)

    async def edit(self, reply: Reply) -> None:
        if reply.card and not self._may_attach():
            raise Refusal(MAY_NOT_ATTACH)
        await self._deliver(reply, self._edit_pressed, after_expiry=self._edit_as_message)

    async def _deliver(self, reply: Reply, route: Route, after_expiry: Route) -> None:
        self.has_answered = True
        channel_id = self._interaction.channel_id
        if reply.about and not reply.links and channel_id and await self._spoiler_channels.include(channel_id):
            reply = replace(reply, spoiler=True)
        try:
            try:
                await route(reply)
            except discord.HTTPException as error:
                if not is_expiry(error):
                    raise
                log.warning("A Discord interaction expired before its answer was ready.")
                await after_expiry(reply)
        except REQUEST_FAILURES as error:
            log.warning("Dropped an answer that Discord did not take (%s).", describe(error))
            if reply.card:
                raise Refusal(CARD_NOT_TAKEN) from None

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
        if self._pressed:
            await interaction.edit_original_response(view=_buttons_of(self._pressed), allowed_mentions=NO_MENTIONS)
        else:
            # While the thinking state lasts, a follow-up replaces it, and is just as public.
            await interaction.edit_original_response(content="…", allowed_mentions=NO_MENTIONS)
        await interaction.followup.send(text, view=view, ephemeral=True, allowed_mentions=NO_MENTIONS)
        if not self._pressed:
            await interaction.delete_original_response()

    async def _edit_pressed(self, reply: Reply) -> None:
        interaction = self._interaction
        edit = (
            interaction.edit_original_response if interaction.response.is_done() else interaction.response.edit_message
        )
        text, view = rendering.content(reply), rendering.buttons(reply.buttons)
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
        if self._pressed and self._interaction.response.is_done():
            await self._pressed.edit(view=_buttons_of(self._pressed), allowed_mentions=NO_MENTIONS)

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
