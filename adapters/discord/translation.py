"""Turns discord.py's objects into the bot's events."""

import re
from dataclasses import replace
from typing import cast

import discord

from deadpan.adapters.discord.pictures import SPOILER_TEXT, pictures_in, uploaded_picture, uploader_of_copy
from deadpan.adapters.discord.rendering import BUTTON_PREFIX
from deadpan.bot.events import Button, Chat, Message, Person, Place, Press, Reaction
from deadpan.bot.laughter import is_laughing_emoji

CUSTOM_EMOJI = re.compile(r"<a?(:\w+:)\d+>")


def chat(guild_id: int) -> Chat:
    return Chat("discord", str(guild_id), has_roles=True)


def place(guild_id: int | None, channel_id: int, channel: object = None) -> Place:
    """`channel` is discord.py's, as far as it knows it."""
    where = Place(chat(guild_id) if guild_id else Chat("discord", str(channel_id), is_private=True), str(channel_id))
    if not isinstance(channel, discord.Thread):
        return replace(where, is_restricted=not _is_public(channel))
    is_restricted = channel.is_private() or not _is_public(channel.parent)
    return replace(where, is_thread=True, parent=str(channel.parent_id), is_restricted=is_restricted)


def place_of_interaction(interaction: discord.Interaction) -> Place:
    return place(interaction.guild_id, interaction.channel_id or interaction.user.id, interaction.channel)


def place_of_message(source: discord.Message) -> Place:
    channel = source.channel
    # Until its server has been received, a message knows the server only by id.
    if isinstance(channel, discord.PartialMessageable):
        return place(channel.guild_id, channel.id)
    return place(source.guild.id if source.guild else None, channel.id, channel)


def person(user: discord.User | discord.Member) -> Person:
    return Person(str(user.id), user.display_name, user.bot)


def asker(interaction: discord.Interaction) -> Person:
    roles = interaction.user.roles if isinstance(interaction.user, discord.Member) else ()
    return replace(person(interaction.user), roles=frozenset(str(role.id) for role in roles))


def is_conversation(source: discord.Message) -> bool:
    """Not a notice of a pin, a join or a new thread, nor a reply that only one member sees."""
    is_notice = source.is_system() or source.type is discord.MessageType.thread_starter_message
    return not (is_notice or source.flags.ephemeral)


def message(source: discord.Message, where: Place, client: discord.Client) -> Message:
    pictures = pictures_in(source, client)
    text = " ".join(filter(None, [source.clean_content, *(forward.content for forward in source.message_snapshots)]))
    if pictures:
        # A caption reaches the writer, which could repeat its hidden part in the open.
        text = SPOILER_TEXT.sub("", text).strip()
    # A forward has a reference too, to a message that may be anywhere.
    reference = source.reference if source.type is discord.MessageType.reply else None
    translated = Message(
        str(source.id),
        where,
        person(source.author),
        source.created_at.timestamp(),
        CUSTOM_EMOJI.sub(r"\1", text),
        pictures,
        reply_to=str(reference.message_id) if reference else None,
        link=source.jump_url,
        laughs=_laughs(source),
    )
    if source.author == client.user and (uploader_id := uploader_of_copy(source)):
        # The picture is still its sender's, and so is the choice to opt out.
        name = source.interaction_metadata.user.display_name if source.interaction_metadata else "Someone"
        return replace(translated, author=Person(str(uploader_id), name), text="", laughs=0)
    return translated


def upload(interaction: discord.Interaction, attachment: discord.Attachment) -> Message:
    return Message(
        str(interaction.id),
        place_of_interaction(interaction),
        person(interaction.user),
        interaction.created_at.timestamp(),
        pictures=[uploaded_picture(attachment, interaction.client)],
    )


def reaction(event: discord.RawReactionActionEvent, client: discord.Client) -> Reaction:
    # Only a reaction added in a server comes with its member.
    is_own = client.user is not None and event.user_id == client.user.id
    reactor = person(event.member) if event.member else Person(str(event.user_id), "", is_bot=is_own)
    where = place(event.guild_id, event.channel_id)
    return Reaction(where, str(event.message_id), reactor, event.emoji.name, added=event.event_type == "REACTION_ADD")


def press(interaction: discord.Interaction) -> Press | None:
    """None for anything but a press of this bot's buttons: a host has components of its own."""
    custom_id, pressed = interaction.custom_id or "", interaction.message
    if interaction.type is not discord.InteractionType.component or not (
        pressed and custom_id.startswith(BUTTON_PREFIX)
    ):
        return None
    where, sent_at = place_of_interaction(interaction), pressed.created_at.timestamp()
    return Press(
        str(interaction.id),
        asker(interaction),
        custom_id.removeprefix(BUTTON_PREFIX),
        Message(str(pressed.id), where, person(pressed.author), sent_at, link=pressed.jump_url),
        cast(dict[str, list[str]], interaction.data).get("values", ()),
    )


def buttons(source: discord.Message) -> list[Button]:
    return [
        Button(item.label or "", (item.custom_id or "").removeprefix(BUTTON_PREFIX))
        for row in source.components
        if isinstance(row, discord.ActionRow)
        for item in row.children
        if isinstance(item, discord.Button)
    ]


def _is_public(channel: object) -> bool:
    if not isinstance(channel, discord.abc.GuildChannel) or getattr(channel, "nsfw", False):
        return False
    everyone = channel.guild.get_role(channel.guild.id)
    return everyone is not None and channel.permissions_for(everyone).view_channel


def _laughs(source: discord.Message) -> int:
    """The largest count, not the sum: one person may have added several laughing emoji."""
    counts = (
        item.count - item.me
        for item in source.reactions
        if is_laughing_emoji(item.emoji if isinstance(item.emoji, str) else item.emoji.name)
    )
    return max(counts, default=0)
