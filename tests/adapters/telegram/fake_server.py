"""A Bot API server on loopback that enforces Telegram's limits, and the chats that members see through it.

async with FakeTelegram() as server, connect(bot, TelegramSettings(api_url=server.url), server.token):
    group, ada = server.group(), server.user("Ada")
    group.photo(ada, jpeg_bytes, "/roast")
    print((await group.next_reply()).text)
"""

import asyncio
import contextlib
import itertools
import json
import re
import time
from collections import defaultdict, deque
from dataclasses import dataclass

from aiohttp import web
from telegram.constants import ReactionEmoji

from tests.adapters.telegram.fake_chat import FakeChat, utf16_length

MAX_DOWNLOAD = 20 * 1024 * 1024
MAX_UPLOAD = 10 * 1024 * 1024
QUERY_SECONDS = 15
DELETE_SECONDS = 48 * 3600
ADMIN_RIGHTS = (
    *("can_be_edited", "is_anonymous", "can_manage_chat", "can_delete_messages", "can_manage_video_chats"),
    *("can_restrict_members", "can_promote_members", "can_change_info", "can_invite_users"),
    *("can_post_stories", "can_edit_stories", "can_delete_stories"),
)
DEFAULT_UPDATES = ("message", "edited_message", "callback_query", "my_chat_member")


class ApiError(Exception):
    def __init__(self, code, description, **parameters):
        self.body = {"ok": False, "error_code": code, "description": description}
        if parameters:
            self.body["parameters"] = parameters


def require(condition, description):
    if not condition:
        raise ApiError(400, f"Bad Request: {description}")


@dataclass
class Query:
    """A button press."""

    id: str
    pressed_at: float
    answered_after: float | None = None
    pop_up: str | None = None

    async def answered(self, seconds=10):
        async with asyncio.timeout(seconds):
            while self.answered_after is None:
                await asyncio.sleep(0.01)
        return self


class FakeTelegram:
    """With `local_folder`, it hands out paths in that folder, as a server in --local mode does."""

    def __init__(self, local_folder=None):
        self.token = "4242:fake-SECRET_token"
        self.me = {"id": 4242, "is_bot": True, "first_name": "Deadpan", "username": "deadpan_bot"}
        self.local_folder = local_folder
        self.privacy_mode = False
        self.webhook = None
        self.commands = []
        self.chats = {}
        self.downloads = []
        self.calls = []
        self.rejections = []
        """(method, description) of each call that broke a rule. Injected faults are not among them."""
        self.allowed_updates = DEFAULT_UPDATES
        self._files, self._queries = {}, {}
        self._updates, self._repeats, self._last_update = [], [], None
        self._faults = defaultdict(deque)
        self._news = asyncio.Event()
        self._closing = False
        self._ids, self._update_ids = itertools.count(1001), itertools.count(1)

    async def __aenter__(self):
        app = web.Application(client_max_size=MAX_UPLOAD)
        app.router.add_route("*", "/bot{token}/{method}", self._call)
        app.router.add_get("/file/bot{token}/{path:.*}", self._download)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        self._closing = True
        self._news.set()
        await self._runner.cleanup()

    def user(self, name):
        return {"id": next(self._ids), "is_bot": False, "first_name": name}

    def group(self, *, basic=False, forum=False):
        number = next(self._ids)
        chat = {"id": -number, "type": "group"} if basic else {"id": -(10**12) - number, "type": "supergroup"}
        return self._open({**chat, "title": "Friends", "is_forum": forum})

    def private_chat(self, user):
        return self._open({"id": user["id"], "type": "private", "first_name": user["first_name"]})

    def upload(self, content):
        file_id = f"file{next(self._ids)}"
        self._files[file_id] = content
        return {"file_id": file_id, "file_unique_id": file_id, "file_size": len(content)}

    def lose_files(self):
        self._files.clear()

    def new_query(self):
        query = Query(str(next(self._ids)), time.monotonic())
        self._queries[query.id] = query
        return query

    def push(self, kind, content):
        if kind in self.allowed_updates:
            self._last_update = json.loads(json.dumps({"update_id": next(self._update_ids), kind: content}))
            self._updates.append(self._last_update)
            self._news.set()

    def repeat_last_update(self):
        self._repeats.append(self._last_update)
        self._news.set()

    def revoke_token(self):
        self.token = "4242:another"
        self._news.set()

    def fail(self, method, code, *, times=1, **parameters):
        """Fail the next calls of a method, or of "download". Code 0 drops the connection."""
        self._faults[method] += [ApiError(code, f"Error {code}", **parameters)] * times

    async def delivered(self, seconds=10):
        """Wait until the bot has confirmed every update."""
        async with asyncio.timeout(seconds):
            while self._updates or self._repeats:
                await asyncio.sleep(0.005)

    def _open(self, description):
        chat = self.chats[description["id"]] = FakeChat(self, description)
        return chat

    async def _call(self, request):
        method = request.match_info["method"]
        parameters = {**request.query, **await request.post()}
        self.calls.append(method)
        if fault := self._take_fault(method, request):
            return fault
        try:
            self._check_token(request)
            if not (handler := getattr(self, f"_api_{re.sub('(?=[A-Z])', '_', method).lower()}", None)):
                raise ApiError(404, "Not Found")
            result = handler(parameters)
            if method == "getUpdates":
                result = await result
                self._check_token(request)
        except ApiError as error:
            self.rejections.append((method, error.body["description"]))
            return web.json_response(error.body, status=error.body["error_code"])
        return web.json_response({"ok": True, "result": result})

    async def _download(self, request):
        if fault := self._take_fault("download", request):
            return fault
        content = self._files.get(request.match_info["path"].removeprefix("files/"))
        if content is None or self.local_folder or request.match_info["token"] != self.token:
            return web.json_response(ApiError(404, "Not Found").body, status=404)
        self.downloads.append(content)
        return web.Response(body=content)

    def _take_fault(self, method, request):
        if not self._faults[method]:
            return None
        body = self._faults[method].popleft().body
        if not body["error_code"]:
            request.transport.close()
        return web.json_response(body, status=body["error_code"] or 500)

    def _check_token(self, request):
        if request.match_info["token"] != self.token:
            raise ApiError(401, "Unauthorized")

    def _chat(self, parameters):
        chat = self.chats.get(int(parameters["chat_id"]))
        require(chat, "chat not found")
        if chat.moved_to:
            description = "Bad Request: group chat was upgraded to a supergroup chat"
            raise ApiError(400, description, migrate_to_chat_id=chat.moved_to.id)
        if not chat.has_bot:
            raise ApiError(403, "Forbidden: bot was kicked from the group chat")
        return chat

    def _destination(self, parameters):
        chat = self._chat(parameters)
        require(chat.bot_may_send, "not enough rights to send text messages to the chat")
        topic = int(parameters.get("message_thread_id", 0)) or None
        require(topic is None or topic in chat.topics, "message thread not found")
        return chat, topic

    def _content(self, parameters):
        text, entities = parameters.get("text", ""), json.loads(parameters.get("entities", "[]"))
        require(text.strip(), "message text is empty")
        require(utf16_length(text) <= 4096, "message is too long")
        require("parse_mode" not in parameters, "can't parse entities: this server reads no markup")
        boundaries = {0, *itertools.accumulate(map(utf16_length, text))}
        for entity in entities:
            ends = {entity["offset"], entity["offset"] + entity["length"]}
            require(len(ends) == 2 and ends <= boundaries, "entity is outside the text or splits a UTF-16 symbol")
            require(entity["type"] != "text_link" or entity["url"].startswith("https://"), "wrong HTTP URL")
        content = {"text": text, "entities": entities}
        if markup := json.loads(parameters.get("reply_markup", "null")):
            for button in itertools.chain(*markup["inline_keyboard"]):
                require(1 <= len(button["callback_data"].encode()) <= 64, "BUTTON_DATA_INVALID")
            content["reply_markup"] = markup
        content["link_preview_options"] = json.loads(parameters.get("link_preview_options", "{}"))
        return content

    def _api_get_me(self, _):
        return {**self.me, "can_read_all_group_messages": not self.privacy_mode}

    def _api_delete_webhook(self, _):
        self.webhook = None
        return True

    def _api_set_my_commands(self, parameters):
        commands = json.loads(parameters["commands"])
        for command in commands:
            require(re.fullmatch("[a-z0-9_]{1,32}", command["command"]), "BOT_COMMAND_INVALID")
            require(1 <= len(command["description"]) <= 256, "BOT_COMMAND_DESCRIPTION_INVALID")
        self.commands = [command["command"] for command in commands]
        return True

    async def _api_get_updates(self, parameters):
        if self.webhook:
            raise ApiError(409, "Conflict: can't use getUpdates method while webhook is active")
        if "allowed_updates" in parameters:
            self.allowed_updates = json.loads(parameters["allowed_updates"]) or DEFAULT_UPDATES
        offset = int(parameters.get("offset", 0))
        self._updates = [update for update in self._updates if update["update_id"] >= offset]
        if not (self._updates or self._repeats or self._closing):
            self._news.clear()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), float(parameters.get("timeout", 0)))
        repeats, self._repeats = self._repeats, []
        return sorted(self._updates[:100] + repeats, key=lambda update: update["update_id"])

    def _api_send_message(self, parameters):
        chat, topic = self._destination(parameters)
        content, reply_to = self._content(parameters), None
        if target := json.loads(parameters.get("reply_parameters", "null")):
            reply_to = chat.posts.get(target["message_id"])
            require(reply_to or target.get("allow_sending_without_reply"), "message to be replied not found")
        post = chat.add(self.me, reply_to=reply_to, topic=topic, **content)
        post.quiet = parameters.get("disable_notification") == "true"
        chat.replies.append(post)
        return post.payload

    def _editable(self, parameters):
        post = self._chat(parameters).posts.get(int(parameters["message_id"]))
        require(post, "message to edit not found")
        require(post.payload["from"] == self.me, "message can't be edited")
        return post

    def _api_delete_message(self, parameters):
        chat = self._chat(parameters)
        post = chat.posts.get(int(parameters["message_id"]))
        require(post, "message to delete not found")
        require(post.payload["from"] == self.me, "message can't be deleted")
        require(time.time() - post.payload["date"] < DELETE_SECONDS, "message can't be deleted for everyone")
        chat.delete(post)
        return True

    def _api_edit_message_media(self, parameters):
        post, media = self._editable(parameters), json.loads(parameters["media"])
        require(media["type"] == "photo" and "parse_mode" not in media, "this server takes only plain photos")
        require(utf16_length(media["caption"]) <= 1024, "message caption is too long")
        entities = json.dumps(media.get("caption_entities", []))
        content = self._content({**parameters, "text": media["caption"], "entities": entities})
        with parameters[media["media"].removeprefix("attach://")].file as file:
            post.picture = file.read()
        post.payload = {key: value for key, value in post.payload.items() if key not in ("text", "entities")} | {
            "photo": [{**self.upload(post.picture), "width": 1280, "height": 1280}],
            "caption": content["text"],
            "caption_entities": content["entities"],
            "has_media_spoiler": media.get("has_spoiler", False),
            "reply_markup": content.get("reply_markup", {"inline_keyboard": []}),
        }
        return post.payload

    def _api_edit_message_text(self, parameters):
        post = self._editable(parameters)
        require("text" in post.payload, "there is no text in the message to edit")
        content = {"reply_markup": None, **self._content(parameters)}
        require(any(post.payload.get(key) != value for key, value in content.items()), "message is not modified")
        post.payload = {key: value for key, value in {**post.payload, **content}.items() if value is not None}
        return post.payload

    def _api_send_chat_action(self, parameters):
        chat, topic = self._destination(parameters)
        chat.typing.append((time.monotonic(), topic))
        return True

    def _api_answer_callback_query(self, parameters):
        query = self._queries.get(parameters["callback_query_id"])
        is_open = query and query.answered_after is None and time.monotonic() - query.pressed_at < QUERY_SECONDS
        require(is_open, "query is too old and response timeout expired or query ID is invalid")
        require(utf16_length(parameters.get("text", "")) <= 200, "MESSAGE_TOO_LONG")
        query.pop_up, query.answered_after = parameters.get("text"), time.monotonic() - query.pressed_at
        return True

    def _api_set_message_reaction(self, parameters):
        chat = self._chat(parameters)
        post = chat.posts.get(int(parameters["message_id"]))
        require(post, "message to react not found")
        emoji = [reaction.get("emoji") for reaction in json.loads(parameters.get("reaction", "[]"))]
        require(len(emoji) <= 1, "REACTIONS_TOO_MANY")
        allowed = set(ReactionEmoji) if chat.available_reactions is None else set(chat.available_reactions)
        require(set(emoji) <= allowed, "REACTION_INVALID")
        post.reactions[self.me["id"]] = emoji
        return True

    def _api_get_chat(self, parameters):
        chat = self._chat(parameters)
        gifts = ("unlimited_gifts", "limited_gifts", "unique_gifts", "premium_subscription", "gifts_from_channels")
        details = {"accent_color_id": 0, "max_reaction_count": 11, "accepted_gift_types": dict.fromkeys(gifts, False)}
        details["permissions"] = dict.fromkeys(("can_send_messages", "can_send_photos"), chat.bot_may_send)
        if chat.available_reactions is not None:
            details["available_reactions"] = [{"type": "emoji", "emoji": emoji} for emoji in chat.available_reactions]
        return {**chat.description, **details}

    def _api_get_chat_member(self, parameters):
        chat, user = self._chat(parameters), {"id": int(parameters["user_id"]), "is_bot": False, "first_name": "Member"}
        if user["id"] == self.me["id"] and chat.bot_is_admin:
            return {"status": "administrator", "user": self.me, **dict.fromkeys(ADMIN_RIGHTS, False)}
        if any(admin["id"] == user["id"] for admin in chat.admins):
            return {"status": "creator", "user": user, "is_anonymous": False}
        return {"status": "member", "user": user}

    def _api_get_chat_administrators(self, parameters):
        users = [*self._chat(parameters).admins, self.me]
        members = [self._api_get_chat_member({**parameters, "user_id": user["id"]}) for user in users]
        return [member for member in members if member["status"] != "member"]

    def _api_get_file(self, parameters):
        file_id = parameters["file_id"]
        require(file_id in self._files, "wrong file_id or the file is temporarily unavailable")
        content, path = self._files[file_id], f"files/{file_id}"
        if self.local_folder:
            path = self.local_folder / file_id
            path.write_bytes(content)
        else:
            require(len(content) <= MAX_DOWNLOAD, "file is too big")
        return {"file_id": file_id, "file_unique_id": file_id, "file_size": len(content), "file_path": str(path)}
