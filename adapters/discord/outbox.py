"""Sends what the bot does unasked."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import discord

from deadpan.adapters.discord import rendering
from deadpan.adapters.discord.failures import REQUEST_FAILURES, as_undelivered
from deadpan.adapters.discord.spoiler_channels import SpoilerChannels
from deadpan.bot.events import Message, Place, Reply

FLAG = "🏆"


class DiscordOutbox:
    def __init__(self, client: discord.Client) -> None:
        self._client = client
        self.spoiler_channels = SpoilerChannels(client)

    async def post(self, place: Place, reply: Reply) -> None:
        with as_undelivered("the Send Messages permission"):
            await _send(self._client.get_partial_messageable(int(place.channel)).send, reply)

    async def reply_quietly(self, message: Message, reply: Reply) -> None:
        target = self._locate(message)
        reply = replace(reply, spoiler=await self.spoiler_channels.include(target.channel.id))
        with as_undelivered("the Send Messages (in Threads too) and Read Message History permissions"):
            await _send(target.reply, reply, silent=True)

    async def flag(self, message: Message) -> None:
        with as_undelivered("the Add Reactions and Read Message History permissions"):
            await self._locate(message).add_reaction(FLAG)

    async def tell_admins(self, place: Place, reply: Reply, channel: str) -> bool:
        """Tries the chosen channel, then a Community server's channel for moderators, then the owner."""
        guild, note = self._client.get_guild(int(place.chat.id)), f"In <#{place.channel}>"
        notices = guild.public_updates_channel if guild else None
        for channel_id in filter(None, (int(channel or 0), notices.id if notices else 0)):
            with suppress(*REQUEST_FAILURES):
                await _send(self._client.get_partial_messageable(channel_id).send, reply, note)
                return True
        if guild and guild.owner_id:
            with suppress(*REQUEST_FAILURES):
                await _send((await self._client.create_dm(discord.Object(guild.owner_id))).send, reply, note)
                return True
        return False

    def _locate(self, message: Message) -> discord.PartialMessage:
        return self._client.get_partial_messageable(int(message.place.channel)).get_partial_message(int(message.id))


async def _send(send: Callable[..., Awaitable[object]], reply: Reply, note: str = "", **options: Any) -> None:
    text, view = rendering.content(reply, note), rendering.buttons(reply.buttons)
    await send(text, view=view, allowed_mentions=rendering.NO_MENTIONS, suppress_embeds=True, **options)
