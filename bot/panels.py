"""The replies that need no model: help, privacy and the admin's settings."""

from dataclasses import replace

from deadpan.bot.config import BotSettings
from deadpan.bot.events import Button, Chat, Reply
from deadpan.bot.store import ChatSettings, Store
from deadpan.inference.types import HEATS, Refusal

OPT_IN = Button("Count me in", "optin")
OPT_OUT = Button("Leave me out", "optout")

HELP = """I roast pictures, write poems about them and know a joke when I read one.

/roast [gentle, dry or spicy] [what to aim at]
/poem [free, haiku or rhyme] [a mood or theme]
/tags suggests hashtags.
Send these with a picture, point them at one, or just after one is posted.
Card, under a poem, sets it with its picture.

/funniest points at the funniest recent message.
/privacy says what I read. /optin and /optout are your choice.
/settings lets admins turn on automatic hashtags and laugh flags."""


def help_panel(chat: Chat) -> Reply:
    return Reply(HELP, buttons=[OPT_IN] if chat.asks_consent else [], private=True)


def privacy_panel(chat: Chat, settings: BotSettings) -> Reply:
    if chat.asks_consent:
        reading = (
            "I read your messages and pictures here only after you opt in, or when you ask me about your own picture. "
            f"Until you choose, I note just where your pictures are, for {settings.picture_minutes:g} minutes, "
            "so that a command can find them; I do not open them."
        )
    else:
        reading = "I read messages and pictures here unless you opt out."
    text = (
        f"{reading}\n\n"
        "My AI models run on the machine of whoever runs me, and nothing from a chat trains them. "
        f"Recent messages stay in memory for at most {settings.memory_hours:g} hours "
        "and never reach a disk or a log.\n\n"
        "I store this chat's settings, how often each feature was used, "
        "and your choice, under a keyed hash of your id. "
        "Opting out drops what I hold of yours at once. Removing me from the chat deletes all of it."
    )
    return Reply(text, buttons=[OPT_IN, OPT_OUT], private=True)


def settings_panel(chat: Chat, store: Store) -> Reply:
    settings = store.settings(chat)
    lines, buttons = [], []
    for label, name, is_on in (
        ("Automatic hashtags", "auto_tags", settings.auto_tags),
        ("Laugh flags", "auto_flag", settings.auto_flag),
    ):
        now, other = ("on", "off") if is_on else ("off", "on")
        lines.append(f"{label}: {now}")
        # Each button names its result, so that a stale panel or a double tap cannot flip a switch back.
        buttons.append(Button(f"Turn {label.lower()} {other}", f"set:{name}:{other}"))
    lines.append(f"Usual roast heat: {settings.heat}")
    buttons += [Button(f"Make roasts {heat}", f"set:heat:{heat}") for heat in HEATS if heat != settings.heat]
    if counts := store.counts(chat):
        lines.append("Used here: " + ", ".join(f"{feature} {count}" for feature, count in counts.items()))
    return Reply("\n".join(lines), buttons=buttons, private=True)


def apply_setting(settings: ChatSettings, change: str) -> ChatSettings:
    match change.split(":"):
        case ["auto_tags", "on" | "off" as state]:
            return replace(settings, auto_tags=state == "on")
        case ["auto_flag", "on" | "off" as state]:
            return replace(settings, auto_flag=state == "on")
        case ["heat", heat] if heat in HEATS:
            return replace(settings, heat=heat)
    raise Refusal("I don't know that setting. Ask for /settings again.")
