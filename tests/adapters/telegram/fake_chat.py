"""One chat on the fake server: what members do in it, and what they see."""

import asyncio
import itertools
import re
import time
from dataclasses import dataclass, field

ANONYMOUS_ADMIN = {"id": 1087968824, "is_bot": True, "first_name": "Group", "username": "GroupAnonymousBot"}
CHANNEL_STAND_IN = {"id": 136817688, "is_bot": True, "first_name": "Channel", "username": "Channel_Bot"}


def utf16_length(text):
    return len(text.encode("utf-16-le")) // 2


@dataclass(eq=False)
class Post:
    payload: dict
    reply_to: "Post | None" = field(default=None, repr=False)
    topic: int | None = None
    quiet: bool = False
    picture: bytes | None = field(default=None, repr=False)
    reactions: dict = field(default_factory=dict)

    @property
    def id(self):
        return self.payload["message_id"]

    @property
    def text(self):
        """As it looks: without invisible characters."""
        return self._words.replace("\u2060", "")

    @property
    def buttons(self):
        rows = self.payload.get("reply_markup", {}).get("inline_keyboard", [])
        return {button["text"]: button["callback_data"] for row in rows for button in row}

    @property
    def links(self):
        return {text: entity["url"] for text, entity in self._marked("text_link")}

    @property
    def hidden(self):
        return [text for text, _ in self._marked("spoiler")]

    @property
    def detected(self):
        """The mentions and addresses that Telegram would find in the plain text."""
        return re.findall(r"@\w+|\w+://\S+|\w+\.[a-z]{2,}|\d+(?:\.\d+){3}", self.payload["text"])

    @property
    def emoji(self):
        return [emoji for chosen in self.reactions.values() for emoji in chosen]

    @property
    def _words(self):
        return self.payload.get("text") or self.payload.get("caption", "")

    def _marked(self, kind):
        units = self._words.encode("utf-16-le")
        for entity in self.payload.get("entities") or self.payload.get("caption_entities", []):
            if entity["type"] == kind:
                marked = units[2 * entity["offset"] : 2 * (entity["offset"] + entity["length"])]
                yield marked.decode("utf-16-le").replace("\u2060", ""), entity


class FakeChat:
    """The posting methods take `reply_to` (a Post), `topic`, and any field of the Bot API's Message."""

    def __init__(self, server, description):
        self.server, self.description, self.id = server, description, description["id"]
        self.posts, self.topics = {}, {}
        self.replies = []
        self.typing = []
        self.admins = []
        self.available_reactions = None
        self.has_bot = self.bot_may_send = self.bot_is_admin = True
        self.moved_to = None
        self._message_ids = itertools.count(1)
        self._replies_read = 0

    async def next_reply(self, seconds=10):
        async with asyncio.timeout(seconds):
            while len(self.replies) <= self._replies_read:
                await asyncio.sleep(0.005)
        self._replies_read += 1
        return self.replies[self._replies_read - 1]

    def forget_replies(self):
        self.replies, self._replies_read = [], 0

    async def ask(self, user, text, **fields):
        self.say(user, text, **fields)
        return await self.next_reply()

    def add(self, user, *, reply_to=None, topic=None, **fields):
        """Put a message in the chat without telling the bot."""
        payload = {"message_id": next(self._message_ids), "date": int(time.time()), "chat": self.description}
        payload["from"] = user
        topic = topic or (reply_to and reply_to.topic)
        if topic:
            payload |= {"message_thread_id": topic, "is_topic_message": True}
        elif reply_to and self.description["type"] == "supergroup":
            payload["message_thread_id"] = reply_to.payload.get("message_thread_id", reply_to.id)
        if parent := reply_to or self.topics.get(topic):
            payload["reply_to_message"] = {k: v for k, v in parent.payload.items() if k != "reply_to_message"}
        payload |= {key: value for key, value in fields.items() if value is not None}
        post = self.posts[payload["message_id"]] = Post(payload, reply_to, topic)
        return post

    def post(self, user, **fields):
        post = self.add(user, **fields)
        self.server.push("message", post.payload)
        return post

    def say(self, user, text, **fields):
        return self.post(user, text=text, **fields)

    def photo(self, user, picture, caption=None, **fields):
        """`picture` is a file's bytes, or a dict of them by (width, height)."""
        sizes = picture if isinstance(picture, dict) else {(1280, 960): picture}
        photo = [{**self.server.upload(file), "width": w, "height": h} for (w, h), file in sizes.items()]
        return self.post(user, photo=photo, caption=caption, **fields)

    async def album(self, user, pictures, caption=None, **fields):
        posts, album_id = [], f"{self.id}{len(self.posts)}"
        for picture in pictures:
            posts.append(self.photo(user, picture, None if posts else caption, media_group_id=album_id, **fields))
            await asyncio.sleep(0.05)
        return posts

    def document(self, user, content, name, mime_type, caption=None, **fields):
        document = {**self.server.upload(content), "file_name": name, "mime_type": mime_type}
        return self.post(user, document=document, caption=caption, **fields)

    def sticker(self, user, content, *, animated=False, **fields):
        shape = {"width": 512, "height": 512, "type": "regular", "is_animated": animated, "is_video": False}
        return self.post(user, sticker={**self.server.upload(content), **shape}, **fields)

    def open_topic(self, user, name):
        notice = self.add(user, forum_topic_created={"name": name, "icon_color": 7322096})
        notice.payload |= {"message_thread_id": notice.id, "is_topic_message": True}
        self.topics[notice.id] = notice
        self.server.push("message", notice.payload)
        return notice.id

    def edit(self, post, text):
        post.payload |= {"text" if "text" in post.payload else "caption": text, "edit_date": int(time.time())}
        self.server.push("edited_message", post.payload)

    def delete(self, post):
        del self.posts[post.id]

    def react(self, user, post, *emoji):
        """Replace the user's reactions. Only an admin bot hears of it."""
        old, post.reactions[user["id"]] = post.reactions.get(user["id"], []), list(emoji)
        change = {"chat": self.description, "message_id": post.id, "user": user, "date": int(time.time())}
        for key, chosen in (("old_reaction", old), ("new_reaction", emoji)):
            change[key] = [{"type": "emoji", "emoji": each} for each in chosen]
        if self.bot_is_admin:
            self.server.push("message_reaction", change)

    def press(self, user, post, label, *, button_of=None):
        """With `button_of`, the client sends the data of another message's button, which Telegram allows."""
        query = self.server.new_query()
        inaccessible = {"chat": self.description, "message_id": post.id, "date": 0}
        message = post.payload if post.id in self.posts else inaccessible
        press = {
            "id": query.id,
            "from": user,
            "chat_instance": "1",
            "message": message,
            "data": (button_of or post).buttons[label],
        }
        self.server.push("callback_query", press)
        return query

    def upgrade(self, user, *, announce=True):
        self.moved_to = self.server.group()
        self.moved_to.admins = self.admins
        if announce:
            self.post(user, migrate_to_chat_id=self.moved_to.id)
            self.moved_to.post(user, migrate_from_chat_id=self.id)
        return self.moved_to

    def set_bot_membership(self, user, is_member):
        self.has_bot = is_member
        old, new = ("left", "member") if is_member else ("member", "left")
        change = {"chat": self.description, "from": user, "date": int(time.time())}
        change["old_chat_member"] = {"status": old, "user": self.server.me}
        change["new_chat_member"] = {"status": new, "user": self.server.me}
        self.server.push("my_chat_member", change)
