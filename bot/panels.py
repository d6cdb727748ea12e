"""The replies that need no model: the introduction, help and privacy."""

from deadpan.bot.config import BotSettings
from deadpan.bot.events import Button, Chat, Reply

OPT_IN = Button("Count me in", "optin")
OPT_OUT = Button("Leave me out", "optout")
FORGET = Button("Forget me", "forget")

HELP = """I roast pictures, write poems about them and know a joke when I read one.

/roast [gentle, dry or spicy] [what to aim at]
/poem [free, haiku or rhyme] [a mood or theme]
/tags suggests hashtags.
Send these with a picture, point them at one, or just after one is posted.
Card, under a poem, sets it with its picture.
Remove deletes a reply about your own post, and Report tells the moderators.

/funniest points at the funniest recent message, and /funniest week at the week's best.
/privacy says what I read. /optin and /optout are your choice.
/settings is for admins. /block, /unblock, /addtag and /removetag are for moderators."""


def introduction(chat: Chat) -> Reply:
    reading = "only if you opt in" if chat.asks_consent else "unless you opt out"
    text = (
        "Hello, I'm Deadpan. Send a photo with /roast, /poem or /tags, or ask me who was /funniest. "
        "Otherwise I keep quiet.\n\n"
        f"My AI models read your messages and pictures here {reading}; /privacy has the details. "
        "Admins: see /settings."
    )
    return Reply(text, buttons=[OPT_IN if chat.asks_consent else OPT_OUT])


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
        "and for a week the ids of messages that made people laugh. "
        "Your choice, and any block, are under a keyed hash of your id. "
        "Opting out, or Forget me, drops what I hold of yours at once. Removing me from the chat deletes all of it."
    )
    return Reply(text, buttons=[OPT_IN, OPT_OUT, FORGET], private=True)
