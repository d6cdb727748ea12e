"""What a chat's admins can set, and the values that each setting offers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from deadpan.inference.types import FORMS, HEATS, Form, Heat

Sensitivity = Literal["rare", "normal", "eager"]


@dataclass(frozen=True)
class ChatSettings:
    roast: bool = True
    poem: bool = True
    tags: bool = True
    funniest: bool = True
    auto_tags: bool = False
    auto_flag: bool = False
    heat: Heat = "dry"
    ceiling: Heat = "spicy"
    own_photos: bool = False
    form: Form = "free"
    sensitivity: Sensitivity = "normal"
    moderators_only: bool = False
    roles: Sequence[str] = ()
    cooldown: int = 0
    """Seconds between one member's requests."""
    quota: int = 0
    """Requests for each member in any 24 hours."""
    blocked_tags: Sequence[str] = ()
    own_tags: Sequence[str] = ()
    report_channel: str = ""


@dataclass(frozen=True)
class Option:
    label: str
    values: Mapping[object, str]
    """How each value is shown, in the order that a button steps through them."""


def _words(values: Sequence[str]) -> dict[object, str]:
    return {value: value for value in values}


SWITCH: dict[object, str] = {True: "on", False: "off"}
# Each key is a field of ChatSettings. Only the features can differ between channels.
FEATURES = {
    "roast": Option("Roasts", SWITCH),
    "poem": Option("Poems", SWITCH),
    "tags": Option("Hashtags", SWITCH),
    "funniest": Option("Funniest", SWITCH),
    "auto_tags": Option("Automatic hashtags", SWITCH),
    "auto_flag": Option("Laugh flags", SWITCH),
}
STYLE = {
    "heat": Option("Usual heat", _words(HEATS)),
    "ceiling": Option("Hottest heat", _words(HEATS)),
    "own_photos": Option("Roast only your own photos", SWITCH),
    "form": Option("Usual poem", _words(FORMS)),
    "sensitivity": Option("Flag sensitivity", _words(get_args(Sensitivity))),
}
ACCESS = {
    "moderators_only": Option("Only moderators may ask", SWITCH),
    "cooldown": Option("Cooldown", {0: "none", 10: "10 seconds", 60: "1 minute", 300: "5 minutes"}),
    "quota": Option("Daily quota", {0: "none", 5: "5 each", 20: "20 each", 50: "50 each"}),
}
