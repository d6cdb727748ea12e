"""Checks a Discord token, intent and permissions for `deadpan doctor`. It neither connects nor syncs commands."""

from collections.abc import AsyncIterator

import discord

from deadpan.adapters.discord import translation
from deadpan.adapters.discord.client import NO_INTENT, api_failures_named, logged_in
from deadpan.adapters.findings import Finding
from deadpan.bot.config import Config

MOST_SERVERS = 200  # One page of the list.
PERMISSIONS = {
    "view_channel": "View Channels",
    "send_messages": "Send Messages",
    "send_messages_in_threads": "Send Messages in Threads",
    "read_message_history": "Read Message History",
    "add_reactions": "Add Reactions",
    "attach_files": "Attach Files",
}


async def check_discord(config: Config, token: str) -> AsyncIterator[Finding]:
    async with logged_in(config.discord, token) as client:
        application = client.application
        assert application is not None
        with api_failures_named(config.discord):
            servers = await client.http.get_guilds(MOST_SERVERS, with_counts=False)
        yield Finding("ok", "Discord", f"The token is that of {client.user}.")

    if not config.discord.message_content:
        yield Finding(
            "note", "Discord intent", "/funniest and the automatic features need discord.message_content = true."
        )
    elif application.flags.gateway_message_content or application.flags.gateway_message_content_limited:
        yield Finding("ok", "Discord intent", "Message Content is on.")
    else:
        yield Finding("FAIL", "Discord intent", NO_INTENT)
    if application.interactions_endpoint_url:
        cure = "Clear it on the General Information page of the Developer Portal."
        yield Finding("FAIL", "Discord commands", f"They go to an Interactions Endpoint URL instead. {cure}")

    invitation = discord.utils.oauth_url(
        application.id, permissions=discord.Permissions(**dict.fromkeys(PERMISSIONS, True))
    )
    if not servers:
        yield Finding("note", "Discord servers", f"None yet. Invite the bot: {invitation}")
    for server in servers:
        chat, granted = translation.chat(int(server["id"])), discord.Permissions(int(server.get("permissions", 0)))
        missing = [
            label for name, label in PERMISSIONS.items() if not (granted.administrator or getattr(granted, name))
        ]
        where = f"{server['name']} ({chat.name})"
        if config.bot.allowed_chats and chat.name not in config.bot.allowed_chats:
            yield Finding("note", "Discord server", f"{where} is ignored. To serve it, add it to bot.allowed_chats.")
        elif missing:
            cure = f"Give them to the bot's role, or invite it again: {invitation}"
            yield Finding("FAIL", "Discord permissions", f"{where} lacks {', '.join(missing)}. {cure}")
        else:
            yield Finding("ok", "Discord permissions", f"{where} grants all, though a channel may override them.")
