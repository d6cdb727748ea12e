"""Chats full of members who act at random, on fakes that count the bot's answers. For the soak."""

import itertools
from collections import Counter, deque

from deadpan.bot.events import Person
from tests.adapters.discord import model
from tests.adapters.discord.fake import FakeDiscord
from tests.adapters.telegram.fake_server import FakeTelegram
from tests.scripted import jpeg

PICTURE = jpeg()
LINES = ["a joke", "hahaha", "lol", "lunch at one?", "the bus is late again", "my plant died", "@everyone *look* <3"]
COMMANDS = {"roast": 30, "poem": 20, "tags": 15, "funniest": 15, "help": 4, "settings": 4, "optin": 9, "optout": 3}
MEMBERS = 5
KEPT = 10
"""How many of a chat's latest posts members can still act on."""


class CountingDiscord(FakeDiscord):
    def __init__(self):
        super().__init__()
        self.answers, self.last_answer = Counter(), {}

    def _note(self, post, body):
        is_automatic = body.get("flags", 0) & model.SILENT
        if body.get("content") not in (None, "…") and not is_automatic:
            self.answers[post.channel.guild_id] += 1
            self.last_answer[post.channel.guild_id] = post
        return post

    async def _publish(self, channel, body, files, **fields):
        return self._note(await super()._publish(channel, body, files, **fields), body)

    async def _revise(self, post, body, files):
        return self._note(await super()._revise(post, body, files), body)

    def fail_once_soon(self, method, path_end, status):
        """Faults that piled up on a quiet route would be an outage, which no client waits out."""
        if not any(fault[:2] == (method, path_end) for fault in self._faults):
            self.fail_next(method, path_end, status)

    def forget_old(self):
        """So that only the bot's memory can grow."""
        by_channel = {}
        for post in self.posts.values():
            by_channel.setdefault(post.channel, deque(maxlen=KEPT)).append(post)
        self.posts = {post.id: post for post in itertools.chain(*by_channel.values())}
        self.files = {file.id: file for post in self.posts.values() for file in post.files}
        self.interactions = dict(list(self.interactions.items())[-50:])
        self.requests.clear()
        self.gateway.forget_old()


class CountingTelegram(FakeTelegram):
    def __init__(self):
        super().__init__()
        self.answers, self.pressed_in = Counter(), {}

    def _api_send_message(self, parameters):
        payload = super()._api_send_message(parameters)
        self.answers[payload["chat"]["id"]] += parameters.get("disable_notification") != "true"
        return payload

    def _api_edit_message_text(self, parameters):
        payload = super()._api_edit_message_text(parameters)
        self.answers[payload["chat"]["id"]] += 1
        return payload

    def _api_answer_callback_query(self, parameters):
        super()._api_answer_callback_query(parameters)
        query = self._queries.pop(parameters["callback_query_id"])
        self.answers[self.pressed_in.pop(query.id)] += query.pop_up is not None
        return True

    def fail_once_soon(self, method, code, **parameters):
        if not self._faults[method]:
            self.fail(method, code, **parameters)

    def forget_old(self):
        for chat in self.chats.values():
            chat.posts = dict(list(chat.posts.items())[-KEPT:])
            chat.replies, chat.typing = chat.replies[-1:], []
        self._files = dict(list(self._files.items())[-200:])
        self.calls, self.downloads, self.rejections = [], [], []


class Crowd:
    """Each action is one event. `fault` returns the fault's name."""

    def __init__(self, server, chat_id, members, chance):
        self.server, self.chat_id, self.members, self.chance = server, chat_id, members, chance
        self.asked = 0
        self.posts = deque(maxlen=KEPT)

    @property
    def answers(self):
        return self.server.answers[self.chat_id]

    @property
    def is_waiting(self):
        return self.answers < self.asked

    def someone(self):
        return self.chance.choice(self.members)

    async def say(self):
        self.posts.append(await self._post(self.chance.choice(LINES)))

    async def post_picture(self):
        self.posts.append(await self._post("look", PICTURE))

    async def react(self):
        await self._on_a_post(self._react)

    async def edit(self):
        await self._on_a_post(self._edit)

    async def delete(self):
        await self._on_a_post(self._delete)

    async def command(self):
        [name] = self.chance.choices(list(COMMANDS), list(COMMANDS.values()))
        self.asked += 1
        has_picture = name in ("roast", "poem", "tags") and self.chance.random() < 0.5
        await self._command(name, PICTURE if has_picture else None)

    async def press(self):
        if (reply := self._last_reply()) and "Another" in reply.buttons:
            self.asked += 1
            await self._press(reply)
        else:
            await self.command()

    async def _on_a_post(self, act):
        there = [post for post in self.posts if self._exists(post)]
        await (act(self.chance.choice(there)) if there else self.say())


class DiscordCrowd(Crowd):
    platform = "discord"

    def __init__(self, server, channel, chance):
        members = [model.User(f"member{number}", is_admin=not number) for number in range(MEMBERS)]
        super().__init__(server, channel.guild_id, members, chance)
        self.channel, self.last_event = channel, None

    def people(self):
        return [Person(member.id, member.name) for member in self.members]

    async def fault(self):
        fault = self.chance.choice(["429", "5xx", "dropped gateway", "repeat", "expired address"])
        if fault in ("429", "5xx"):
            route = self.chance.choice([("PATCH", "@original"), ("POST", "/messages")])
            self.server.fail_once_soon(*route, 429 if fault == "429" else 502)
        elif fault == "dropped gateway":
            await self.server.gateway.close(4000)
        elif fault == "repeat" and self.last_event:
            await self.server.gateway.dispatch("INTERACTION_CREATE", self.last_event)
        elif fault == "expired address":
            for file in (file for post in self.posts for file in post.files):
                file.expire_address()
        return f"Discord {fault}"

    async def _post(self, text, picture=None):
        files = [self.server.file("a.jpg", picture)] if picture else []
        return await self.server.post(self.someone(), self.channel, text, files=files)

    def _exists(self, post):
        return post.id in self.server.posts

    async def _react(self, post):
        await self.server.react(self.someone(), post, self.chance.choice("😂👍"), add=self.chance.random() < 0.8)

    async def _edit(self, post):
        await self.server.edit(post, content=self.chance.choice(LINES))

    async def _delete(self, post):
        await self.server.delete(post)

    async def _command(self, name, picture):
        options = {"picture": self.server.file("a.jpg", picture)} if picture else {}
        self.last_event = (await self.server.slash(self.someone(), self.channel, name, **options)).event

    def _last_reply(self):
        reply = self.server.last_answer.get(self.chat_id)
        return reply if reply and self._exists(reply) else None

    async def _press(self, reply):
        self.last_event = (await self.server.press(self.someone(), reply, "Another")).event


class TelegramCrowd(Crowd):
    platform = "telegram"

    def __init__(self, server, chat, chance):
        super().__init__(server, chat.id, [server.user(f"Member {number}") for number in range(MEMBERS)], chance)
        self.chat = chat
        chat.admins.append(self.members[0])

    def people(self):
        return [Person(str(member["id"]), "") for member in self.members]

    async def fault(self):
        fault = self.chance.choice(["429", "5xx", "dropped poll", "repeat", "expired address"])
        if fault == "429":
            self.server.fail_once_soon("sendMessage", 429, retry_after=1)
        elif fault == "5xx":
            self.server.fail_once_soon(self.chance.choice(["sendMessage", "editMessageText", "getFile"]), 502)
        elif fault == "dropped poll":
            self.server.fail_once_soon("getUpdates", 0)
        elif fault == "expired address":
            self.server.fail_once_soon("download", 404)
        elif self.posts:
            self.server.repeat_last_update()
        return f"Telegram {fault}"

    async def _post(self, text, picture=None):
        return self.chat.photo(self.someone(), picture, text) if picture else self.chat.say(self.someone(), text)

    def _exists(self, post):
        return post.id in self.chat.posts

    async def _react(self, post):
        self.chat.react(self.someone(), post, *self.chance.choice(["🤣", "👍", ""]))

    async def _edit(self, post):
        self.chat.edit(post, self.chance.choice([*LINES, "/roast"]))

    async def _delete(self, post):
        self.chat.delete(post)

    async def _command(self, name, picture):
        await self._post(f"/{name}", picture)

    def _last_reply(self):
        return self.chat.replies[-1] if self.chat.replies else None

    async def _press(self, reply):
        self.server.pressed_in[self.chat.press(self.someone(), reply, "Another").id] = self.chat_id
