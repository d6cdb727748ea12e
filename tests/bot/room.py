"""A chat with no platform behind it."""

import contextlib
import itertools
import time

from deadpan.bot.events import Chat, Command, Message, Person, Picture, Place, Press, Rank, Reaction

ANN, BOB, CAT = (Person(name.lower(), name) for name in ("Ann", "Bob", "Cat"))
ANONYMOUS = Person(None, "Admin")
DEADPAN = Person("deadpan", "Deadpan", is_bot=True)
_ids = itertools.count(1)


class Answer:
    def __init__(self, person, outbox):
        self.person, self.outbox = person, outbox
        self.replies = []
        self.edited = self.removed = False

    def working(self):
        return contextlib.nullcontext()

    async def rank(self):
        return Rank.ADMIN if self.person in (ANN, ANONYMOUS) else Rank.MEMBER

    async def remove(self):
        self.removed = True

    async def send(self, reply):
        self.replies.append(reply)

    async def edit(self, reply):
        self.edited = True
        self.replies.append(reply)

    async def history(self):
        return None

    @property
    def reply(self):
        [reply] = self.replies
        return reply

    @property
    def buttons(self):
        return {button.label: button for button in self.reply.buttons}

    @property
    def text(self):
        return self.reply.text


class Room:
    def __init__(self, bot, asks_consent=False, chat="1", channel=""):
        self.bot = bot
        self.place = Place(Chat("test", chat, asks_consent), channel)
        self.quiet_replies, self.flags, self.downloads = [], [], []

    async def reply_quietly(self, message, reply):
        self.quiet_replies.append((message.id, reply.text))

    async def tell_admins(self, place, reply, channel):
        return True

    async def flag(self, message):
        self.flags.append(message.id)

    def say(self, author, text="", picture=None, ago=0, size=None, spoiler=False, **fields):
        async def fetch():
            self.downloads.append(picture)
            return picture

        pictures = [Picture(fetch, size, spoiler)] if picture else []
        message = Message(str(next(_ids)), self.place, author, time.time() - ago, text, pictures, **fields)
        self.bot.on_message(message, self)
        return message

    def react(self, person, message, emoji="😂", added=True):
        self.bot.on_reaction(Reaction(self.place, message.id, person, emoji, added), self)

    async def ask(self, author, name, argument="", id=None, **fields):
        answer = Answer(author, self)
        await self.bot.on_command(Command(id or str(next(_ids)), self.place, author, name, argument, **fields), answer)
        return answer

    async def press(self, person, button):
        answer = Answer(person, self)
        pressed = Message(str(next(_ids)), self.place, DEADPAN, time.time())
        await self.bot.on_press(Press(str(next(_ids)), person, getattr(button, "action", button), pressed), answer)
        return answer

    async def set(self, *path):
        """As the admin, send /settings and press the buttons with these labels in turn."""
        answer = await self.ask(ANN, "settings")
        for label in path:
            answer = await self.press(ANN, answer.buttons[label])
        return answer
