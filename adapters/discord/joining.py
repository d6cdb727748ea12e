"""Finds the place for a greeting in a server that has just added the bot."""

from datetime import timedelta

import discord

# The bot is often invited before it is first started, and then no event tells of the joining.
NEW_FOR = timedelta(days=1)


def greeting_channel(guild: discord.Guild) -> discord.TextChannel | None:
    """The server's welcome channel, or else the first where everyone may talk. None if the bot joined long ago."""
    me, everyone = guild.me, guild.get_role(guild.id)
    if not (me and everyone and me.joined_at) or discord.utils.utcnow() - me.joined_at > NEW_FOR:
        return None
    public = (channel for channel in guild.text_channels if channel.permissions_for(everyone).send_messages)
    channels = (guild.system_channel, *public)
    return next((channel for channel in channels if channel and channel.permissions_for(me).send_messages), None)
