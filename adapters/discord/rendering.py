"""Turns the bot's plain replies into Discord's markdown and components."""

import re
from collections.abc import Sequence

import discord

from deadpan.bot.events import Button, Reply

MAX_CONTENT_LENGTH = 2000
MAX_LABEL_LENGTH = 80
MAX_ROLES = 25
BUTTON_PREFIX = "deadpan:"
NO_MENTIONS = discord.AllowedMentions.none()

# discord.utils.escape_markdown leaves `<@id>`, `<t:…>`, numbered lists and links alive.
MARKUP = re.compile(r"[\\*_~|`<>\[\]] | :(?=//) | ^[ ]*(?: - | \#(?=\#*\s) | \d+\.(?=\s) )", re.MULTILINE | re.VERBOSE)
# Mentions of everyone, and invites, which need no scheme, are recognised even through a backslash.
NEEDS_BREAKING = re.compile(r"@(?=everyone|here)|discord(?:app)?(?=\.\w+/)", re.IGNORECASE)


def escape(text: str) -> str:
    escaped = MARKUP.sub(lambda match: f"{match[0][:-1]}\\{match[0][-1]}", text)
    return NEEDS_BREAKING.sub("\\g<0>\N{ZERO WIDTH SPACE}", escaped)


def content(reply: Reply, note: str = "") -> str:
    lines = [f"{escape(link.label)} {_address(link.message.link)}".rstrip() for link in reply.links]
    # The answer to an interaction cannot be a reply to a message, so it links to that message.
    if not lines and reply.about and reply.about.link:
        lines.append(f"-# About {_address(reply.about.link)}")
    if note:
        lines.append(f"-# {note}")
    footer = "".join(f"\n{line}" for line in lines)
    bars = "||" if reply.spoiler else ""
    room = MAX_CONTENT_LENGTH - _length(footer) - 2 * len(bars)
    return f"{bars}{_shorten(escape(reply.text), room)}{bars}{footer}"


def buttons(choices: Sequence[Button], *, disabled: bool = False) -> discord.ui.View:
    view = discord.ui.View(timeout=None)
    for button in choices:
        label = _shorten(button.label, MAX_LABEL_LENGTH)
        view.add_item(discord.ui.Button(label=label, custom_id=BUTTON_PREFIX + button.action, disabled=disabled))
    # discord.py stores no finished view. Presses are recognised by their custom id instead.
    view.stop()
    return view


def components(reply: Reply, guild: discord.Guild | None) -> discord.ui.View:
    view = buttons(reply.buttons)
    if (picker := reply.role_picker) and guild:
        roles = [role for role_id in picker.chosen if (role := guild.get_role(int(role_id)))]
        view.add_item(
            discord.ui.RoleSelect(
                custom_id=BUTTON_PREFIX + picker.action,
                placeholder=picker.label,
                min_values=0,
                max_values=MAX_ROLES,
                default_values=roles,
            )
        )
    return view


def _address(link: str | None) -> str:
    """Angle brackets keep Discord from adding a preview."""
    return f"<{link}>" if link else ""


def _length(text: str) -> int:
    """In UTF-16 units, the stricter of the ways to count an emoji."""
    return len(text.encode("utf-16-le")) // 2


def _shorten(text: str, limit: int) -> str:
    if _length(text) <= limit:
        return text
    return text.encode("utf-16-le")[: 2 * (limit - 1)].decode("utf-16-le", "ignore").rstrip("\\") + "…"
