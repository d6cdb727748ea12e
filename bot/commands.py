"""The commands that every platform offers, and how their arguments are read."""

import re
from collections.abc import Sequence
from typing import TypeVar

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
    "settings": "Admins: automatic hashtags, laugh flags and roast heat",
    "privacy": "What I read and what I keep",
    "help": "What I can do",
}
MAX_ARGUMENT_LENGTH = 80


def parse(text: str, bot_name: str = "") -> tuple[str, str] | None:
    """Read `/name[@bot] argument`. Return None for anything that is not one of this bot's commands."""
    match = re.fullmatch(r"/([A-Za-z]+)(?:@(\w+))?(?:\s+(.*))?", text.strip(), re.DOTALL)
    if not match or (match[2] and match[2].lower() != bot_name.lower()):
        return None
    name = "help" if match[1].lower() == "start" else match[1].lower()
    return (name, match[3] or "") if name in COMMANDS else None


def check_argument(argument: str) -> str:
    if len(argument) > MAX_ARGUMENT_LENGTH:
        raise Refusal(f"Keep the target or theme to {MAX_ARGUMENT_LENGTH} characters, please.")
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
