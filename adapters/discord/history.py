"""Fetches the conversation that `/funniest` ranks."""

import discord

from deadpan.adapters.discord import translation
from deadpan.adapters.discord.failures import REQUEST_FAILURES
from deadpan.bot.events import Message

ONE_REQUEST = 100


async def fetch_history(interaction: discord.Interaction) -> list[Message] | None:
    channel = interaction.channel
    if not isinstance(channel, discord.abc.Messageable) or not _may_read(interaction):
        return None
    try:
        messages = [message async for message in channel.history(limit=ONE_REQUEST)]
    except REQUEST_FAILURES:
        return None
    if isinstance(channel, discord.Thread) and all(message.id != channel.id for message in messages):
        messages += await _starter(channel, interaction.client)
    place = translation.place_of_interaction(interaction)
    return [
        translation.message(message, place, interaction.client)
        for message in reversed(messages)
        if translation.is_conversation(message)
    ]


def _may_read(interaction: discord.Interaction) -> bool:
    """Without the intent or the permission Discord gives no error, only blank messages or none."""
    if interaction.guild_id is None:
        return True
    return interaction.client.intents.message_content and interaction.app_permissions.read_message_history


async def _starter(thread: discord.Thread, client: discord.Client) -> list[discord.Message]:
    """It shares the thread's id. A forum keeps it inside the thread, and any other channel outside."""
    home = thread.id if isinstance(thread.parent, discord.ForumChannel) else thread.parent_id
    try:
        return [await client.get_partial_messageable(home, guild_id=thread.guild.id).fetch_message(thread.id)]
    except REQUEST_FAILURES:
        return []
