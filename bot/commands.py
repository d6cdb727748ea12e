"""The commands that every platform offers, and how their arguments are read."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, TypeVar, get_args

from deadpan.bot.events import Command
from deadpan.inference.types import Refusal

Choice = TypeVar("Choice", bound=str)

COMMANDS = {
    "roast": "Roast a picture",
    "poem": "Write a poem about a picture",
    "tags": "Suggest hashtags for a picture",
    "funniest": "Point at the funniest message here",
    "optin": "Let me read your messages and pictures in this chat",
    "optout": "Stop me reading your messages and pictures in this chat",
    "settings": "Admins: features, style, access and moderation",
    "block": "Moderators: block a member or hashtags",
    "unblock": "Moderators: unblock a member or hashtags",
    "addtag": "Moderators: add hashtags of this chat's own",
    "removetag": "Moderators: remove hashtags of this chat's own",
    "privacy": "What I read and what I keep",
    "help": "What I can do",
}
MENUS = {"Roast": "roast", "Poem": "poem", "Hashtags": "tags"}
START = "start"
Period = Literal["now", "week"]
PERIODS: tuple[Period, ...] = get_args(Period)
MAX_ARGUMENT_LENGTH = 80


def parse(text: str, bot_name: str = "", renamed: Mapping[str, str] | None = None) -> tuple[str, str] | None:
    """Read `/name[@bot] argument`, and give the usual name. None for anything that is not a command of this bot's."""
    match = re.fullmatch(r"/(\w+)(?:@(\w+))?(?:\s+(.*))?", text.strip(), re.DOTALL)
    if not match or (match[2] and match[2].lower() != bot_name.lower()):
        return None
    usual_names = {(renamed or {}).get(name, name): name for name in (START, *COMMANDS)}
    name = usual_names.get(match[1].lower())
    return ("help" if name == START else name, match[3] or "") if name else None


def rename_in(text: str, renamed: Mapping[str, str]) -> str:
    """Make a reply name the commands as members know them."""
    return re.sub(r"(?<![\w/])/(\w+)", lambda match: f"/{renamed.get(match[1]) or match[1]}", text)


def check_renamed(renamed: dict[str, str]) -> dict[str, str]:
    for name, new in renamed.items():
        if name not in (START, *COMMANDS, *MENUS):
            raise ValueError(f'there is no command or menu "{name}"')
        # Only /start may be left out: members must be able to reach the others.
        if not re.fullmatch(r"\w.{0,31}" if name in MENUS else "[a-z0-9_]{1,32}", new) and (name != START or new):
            raise ValueError(f'"{new}" is no name for {name}: use 1 to 32 small letters, digits or underscores')
    for group in ((START, *COMMANDS), tuple(MENUS)):
        if len({renamed.get(name, name) for name in group}) < len(group):
            raise ValueError("two commands would have the same name")
    return renamed


def check_argument(argument: str) -> str:
    if len(argument) > MAX_ARGUMENT_LENGTH:
        raise Refusal(f"Keep what follows the command to {MAX_ARGUMENT_LENGTH} characters, please.")
    return argument


def take_choice(command: Command, choices: Sequence[Choice], default: Choice) -> tuple[Choice, str]:
    """Split a leading keyword, as in `spicy the sofa`, from the rest, unless the choice came apart from the text."""
    words = command.argument.split()
    if command.choice is not None:
        return next((choice for choice in choices if choice == command.choice), default), " ".join(words)
    for choice in choices:
        if words and words[0].lower().rstrip(",:") == choice:
            return choice, " ".join(words[1:])
    return default, " ".join(words)
