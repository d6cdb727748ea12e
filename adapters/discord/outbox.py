"""Sends what the bot does unasked."""

import logging
from collections.abc import Awaitable

import discord
from cachetools import TTLCache

from deadpan.adapters.discord import rendering
from deadpan.adapters.discord.failures import REQUEST_FAILURES, describe
from deadpan.adapters.discord.spoiler_channels import SpoilerChannels
from deadpan.bot.events import Message, Reply
from deadpan.inference.types import Refusal

log = logging.getLogger(__name__)
FLAG = "🏆"


class DiscordOutbox:
    """Raises Refusal for what Discord did not take, so that the bot does not count it."""

    def __init__(self, client: discord.Client, spoiler_channels: SpoilerChannels) -> None:
        self._client, self._spoiler_channels = client, spoiler_channels
        self._reported: TTLCache[tuple[str, str], bool] = TTLCache(10_000, 24 * 3600)

    async def reply_quietly(self, message: Message, text: str) -> None:
        target = self._locate(message)
        reply = Reply(text, spoiler=await self._spoiler_channels.include(target.channel.id))
        request = target.reply(
            rendering.content(reply), allowed_mentions=rendering.NO_MENTIONS, silent=True, suppress_embeds=True
        )
        await self._attempt(request, message, needs="Send Messages (in Threads too)")

    async def flag(self, message: Message) -> None:
        await self._attempt(self._locate(message).add_reaction(FLAG), message, needs="Add Reactions")

    def _locate(self, message: Message) -> discord.PartialMessage:
        return self._client.get_partial_messageable(int(message.place.channel)).get_partial_message(int(message.id))

    async def _attempt(self, request: Awaitable[object], message: Message, needs: str) -> None:
        channel = message.place.channel
        try:
            await request
        except discord.Forbidden:
            if (channel, needs) not in self._reported:
                self._reported[channel, needs] = True
                log.warning("In Discord channel %s the bot needs %s and Read Message History.", channel, needs)
            raise Refusal("I'm not allowed to do that here.") from None
        except REQUEST_FAILURES as error:
            log.info("Discord did not take an automatic reply or flag (%s).", describe(error))
            raise Refusal("Discord didn't take that.") from None
