"""A Discord on loopback, REST and gateway, with one server to begin with. It needs no pytest.

    async with FakeDiscord() as discord, connect(bot, discord.settings, discord.token):
        asked = await discord.slash(User("ann"), discord.general, "roast", picture=discord.file("cat.jpg", data))
        print((await asked.answer(seconds=120)).text)

Whatever the bot does against Discord's rules is refused as Discord would, and listed in `violations`.
"""

import json
import secrets
import time
from datetime import UTC, datetime

from aiohttp import web

from deadpan.bot.config import DiscordSettings
from tests.adapters.discord import model, rules
from tests.adapters.discord.gateway import Gateway
from tests.adapters.discord.model import EPHEMERAL, LOADING, Channel, File, Interaction, Post, User, snowflake
from tests.adapters.discord.rules import Rejected, require

ACKNOWLEDGE_SECONDS = 3
TOKEN_SECONDS = 15 * 60
COMMAND, COMPONENT = 2, 3
MESSAGE, DEFERRED_MESSAGE, DEFERRED_UPDATE, UPDATE = 4, 5, 6, 7
USER_OPTION, ATTACHMENT_OPTION = 6, 11
MAY_HAVE_CONTENT = 1 << 19


def _json(payload, status=200, **headers):
    # discord.py does not recognise a content type that names its charset.
    return web.Response(
        body=json.dumps(payload).encode(), status=status, content_type="application/json", headers=headers
    )


class FakeDiscord:
    def __init__(self):
        self.token = secrets.token_hex()
        self.bot = User("Deadpan", is_bot=True)
        self.guild_id = snowflake()
        self.general = Channel(self.guild_id)
        self.channels = {self.general.id: self.general}
        self.joined_at = {self.guild_id: model.LONG_AGO}
        self.role = snowflake()
        self.bot_permissions = model.INVITED
        self.owner, self.owners_dm = User("owner"), self.dm()
        self.posts, self.files, self.interactions, self.commands = {}, {}, {}, {}
        self.requests, self.violations = [], []
        self.gateway = Gateway(self)
        self._faults = []

    async def __aenter__(self):
        app = web.Application(middlewares=[self._guard], client_max_size=2 * rules.UPLOAD_LIMIT)
        messages, hook = "/api/channels/{channel}/messages", "/api/webhooks/{application}/{token}"
        app.add_routes(
            [
                web.get("/gateway", self.gateway.serve),
                web.get("/files/{file}", self._get_file),
                web.get("/api/users/@me", self._get_user),
                web.get("/api/users/@me/guilds", self._get_guilds),
                web.post("/api/users/@me/channels", self._open_dm),
                web.get("/api/oauth2/applications/@me", self._get_application),
                web.put("/api/applications/{application}/commands", self._put_commands),
                web.get("/api/channels/{channel}", self._get_channel),
                web.get(messages, self._get_history),
                web.post(messages, self._create_message),
                web.get(messages + "/{message}", self._get_message),
                web.patch(messages + "/{message}", self._edit_message),
                web.put(messages + "/{message}/reactions/{emoji}/@me", self._put_reaction),
                web.post("/api/interactions/{interaction}/{token}/callback", self._acknowledge),
                web.post(hook, self._follow_up),
                web.patch(hook + "/messages/@original", self._edit_original),
                web.delete(hook + "/messages/@original", self._delete_original),
            ]
        )
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        host = f"127.0.0.1:{self._runner.addresses[0][1]}"
        self.origin = f"http://{host}"
        self.settings = DiscordSettings(api_url=f"{self.origin}/api", gateway_url=f"ws://{host}/gateway")
        return self

    async def __aexit__(self, *_):
        await self.gateway.close(1001)
        await self._runner.cleanup()

    # What members and admins do

    def file(self, name, data, alt_text=None):
        file = File(name, data, self.origin, alt_text)
        self.files[file.id] = file
        return file

    def dm(self):
        channel = Channel(None, model.DM)
        return self.channels.setdefault(channel.id, channel)

    async def join(self):
        """Add the bot to a new server, and return its channel."""
        channel = Channel(snowflake())
        self.channels[channel.id] = channel
        self.joined_at[channel.guild_id] = datetime.now(UTC).isoformat()
        await self.gateway.dispatch("GUILD_CREATE", self.guild_payload(channel.guild_id))
        return channel

    def guild_payload(self, guild_id):
        channels = [channel for channel in self.channels.values() if channel.guild_id == guild_id]
        roles = {guild_id: model.INVITED, self.role: 0}
        return {
            "id": guild_id,
            "name": "Server",
            "owner_id": self.owner.id,
            "member_count": 1,
            "members": [self.bot.member_payload() | {"joined_at": self.joined_at[guild_id]}],
            "roles": [
                {"id": role, "name": "role", "permissions": str(granted), "colors": {"primary_color": 0}}
                for role, granted in roles.items()
            ],
            "channels": [channel.payload() for channel in channels if not channel.parent],
            "threads": [channel.payload() for channel in channels if channel.parent],
        }

    async def add_channel(self, **fields):
        channel = Channel(self.guild_id, **fields)
        self.channels[channel.id] = channel
        await self.gateway.dispatch("THREAD_CREATE" if channel.parent else "CHANNEL_CREATE", channel.payload())
        return channel

    async def start_thread(self, starter):
        return await self.add_channel(type=model.THREAD, parent=starter.channel, id=starter.id)

    async def post(self, author, channel, content="", **fields):
        post = Post(channel, author, content, **fields)
        self.posts[post.id] = post
        await self._announce("MESSAGE_CREATE", post)
        return post

    async def edit(self, post, **fields):
        vars(post).update(fields)
        await self._announce("MESSAGE_UPDATE", post)

    async def delete(self, *posts):
        ids = [self.posts.pop(post.id).id for post in posts]
        for file in (file for post in posts for file in post.files):
            del self.files[file.id]
        event, which = ("MESSAGE_DELETE_BULK", {"ids": ids}) if ids[1:] else ("MESSAGE_DELETE", {"id": ids[0]})
        await self.gateway.dispatch(event, posts[0].channel.address() | which)

    async def react(self, user, post, emoji, *, add=True):
        users = post.reactions.setdefault(emoji, set())
        (users.add if add else users.discard)(user)
        event = {"user_id": user.id, "message_id": post.id, "emoji": {"id": None, "name": emoji}, "type": 0}
        if add and post.channel.guild_id:
            event["member"] = user.member_payload()
        await self.gateway.dispatch(f"MESSAGE_REACTION_{'ADD' if add else 'REMOVE'}", event | post.channel.address())

    async def slash(self, user, channel, name, **values):
        command = self.commands[rules.SLASH, name]
        declared = {option["name"]: option for option in command.get("options", [])}
        options, attachments, users = [], {}, {}
        for key, value in values.items():
            option = declared[key]
            if option["type"] == ATTACHMENT_OPTION:
                attachments[value.id] = value.payload() | {"ephemeral": True}
                value = value.id
            elif option["type"] == USER_OPTION:
                users[value.id], value = value.payload(), value.id
            assert len(value) <= option.get("max_length", 6000), "Discord would not let a member type that"
            assert not option.get("choices") or value in [choice["value"] for choice in option["choices"]]
            options.append({"name": key, "type": option["type"], "value": value})
        data = {"id": command["id"], "name": name, "type": rules.SLASH, "options": options}
        return await self._interact(
            Interaction(user, channel), data | {"resolved": {"attachments": attachments, "users": users}}
        )

    async def menu(self, user, post, name):
        data = {"id": self.commands[rules.MESSAGE_MENU, name]["id"], "name": name, "type": rules.MESSAGE_MENU}
        data |= {"target_id": post.id, "resolved": {"messages": {post.id: post.payload(self.bot)}}}
        return await self._interact(Interaction(user, post.channel), data)

    async def press(self, user, post, label, **fields):
        """The role select's label is "Roles", and it takes `values`."""
        data = {"component_type": post.buttons[label]["type"], "custom_id": post.buttons[label]["custom_id"], **fields}
        return await self._interact(Interaction(user, post.channel, pressed=post), data)

    def said_by_bot(self):
        """The bot's finished messages that everyone can see."""
        return [p for p in self.posts.values() if p.author is self.bot and not p.flags & (EPHEMERAL | LOADING)]

    def fail_next(self, method, path_end, status, code=0):
        self._faults.append((method, path_end, status, code))

    async def _interact(self, interaction, data):
        self.interactions[interaction.token] = interaction
        channel, user = interaction.channel, interaction.user
        interaction.event = channel.address() | {
            "id": interaction.id,
            "application_id": self.bot.id,
            "type": COMPONENT if interaction.pressed else COMMAND,
            "token": interaction.token,
            "version": 1,
            "data": data,
            "channel": channel.payload(),
            "app_permissions": str(channel.bot_permissions),
            "attachment_size_limit": rules.UPLOAD_LIMIT,
            **({"member": user.member_payload()} if channel.guild_id else {"user": user.payload()}),
            **({"message": interaction.pressed.payload(self.bot)} if interaction.pressed else {}),
        }
        await self.gateway.dispatch("INTERACTION_CREATE", interaction.event)
        return interaction

    async def _announce(self, event, post):
        await self.gateway.dispatch(event, self._as_seen(post) | post.channel.address())

    def _as_seen(self, post):
        return post.payload(self.bot, with_content=self.gateway.sends_content)

    # What the bot asks for

    @web.middleware
    async def _guard(self, request, handler):
        self.requests.append((request.method, request.path))
        try:
            require(not request.match_info.http_exception, f"no route {request.method} {request.path}", 0, 404)
            needs_token = request.path.startswith("/api") and "token" not in request.match_info
            if needs_token and request.headers.get("Authorization") != f"Bot {self.token}":
                raise Rejected(401, 0, "Unauthorized")
            for fault in self._faults:
                if request.method == fault[0] and request.path.endswith(fault[1]):
                    self._faults.remove(fault)
                    body = {"message": "Injected", "code": fault[3], "retry_after": 0.2, "global": False}
                    return _json(body, fault[2], Via="1.1 google")
            response = await handler(request)
        except Rejected as error:
            if error.bots_fault:
                self.violations.append(str(error))
            return _json({"message": str(error), "code": error.code}, error.status)
        if isinstance(response, web.StreamResponse):
            return response
        return web.Response(status=204) if response is None else _json(response)

    async def _get_file(self, request):
        file = self.files.get(request.match_info["file"])
        if file is None or request.query.get("hm") != file.signature:
            raise Rejected(404, 0, "This content is no longer available")
        file.downloads += 1
        response = web.Response(body=file.data)
        response.enable_chunked_encoding()
        return response

    async def _get_user(self, _):
        return self.bot.payload()

    async def _get_application(self, _):
        about = {"id": self.bot.id, "name": self.bot.name, "description": "", "icon": None, "verify_key": ""}
        about["flags"] = MAY_HAVE_CONTENT if self.gateway.allows_content else 0
        return about | {"bot_public": False, "bot_require_code_grant": False, "owner": self.owner.payload()}

    async def _get_guilds(self, _):
        return [{"id": guild, "name": "Server", "permissions": str(self.bot_permissions)} for guild in self.joined_at]

    async def _open_dm(self, request):
        require(str((await request.json())["recipient_id"]) == self.owner.id, "a DM to someone who is not the owner")
        return self.owners_dm.payload() | {"recipients": [self.owner.payload()]}

    async def _put_commands(self, request):
        commands = await request.json()
        rules.check_commands(commands)
        self.commands = {
            (command["type"], command["name"]): {"id": snowflake(), "application_id": self.bot.id, "description": ""}
            | command
            for command in commands
        }
        return list(self.commands.values())

    async def _get_channel(self, request):
        return self._channel(request).payload()

    async def _get_history(self, request):
        channel, limit = self._channel(request), int(request.query.get("limit", 50))
        require(1 <= limit <= 100, "history comes 100 messages at a time")
        if not channel.bot_permissions & model.READ_HISTORY:
            return []
        posts = [post for post in reversed(self.posts.values()) if post.channel is channel and not post.is_private]
        return [self._as_seen(post) for post in posts[:limit]]

    async def _get_message(self, request):
        return self._as_seen(self._post(request, model.READ_HISTORY))

    async def _create_message(self, request):
        in_thread = self._channel(request).parent is not None
        channel = self._channel(request, model.SEND_IN_THREADS if in_thread else model.SEND_MESSAGES)
        body, files = await self._read(request)
        reply_to = None
        if reference := body.get("message_reference"):
            self._channel(request, model.READ_HISTORY)
            reply_to = self.posts.get(str(reference["message_id"]))
            if reply_to is None and reference.get("fail_if_not_exists", True):
                raise Rejected(400, 50035, "Unknown message")
        return self._as_seen(await self._publish(channel, body, files, reply_to=reply_to))

    async def _edit_message(self, request):
        post = self._post(request)
        require(post.author is self.bot, "cannot edit another's message", 50005, 403)
        return self._as_seen(await self._revise(post, *await self._read(request)))

    async def _put_reaction(self, request):
        rules.check_reaction(request.match_info["emoji"])
        post = self._post(request, model.ADD_REACTIONS | model.READ_HISTORY)
        await self.react(self.bot, post, request.match_info["emoji"])

    async def _acknowledge(self, request):
        interaction = self.interactions[request.match_info["token"]]
        envelope, files = await self._read(request)
        kind, body = envelope["type"], envelope.get("data") or {}
        waited = time.monotonic() - interaction.started_at
        require(interaction.acknowledged_after is None, "acknowledged twice", 40060)
        require(waited <= ACKNOWLEDGE_SECONDS, "acknowledged after 3 seconds", 10062, 404)
        require(kind in (MESSAGE, DEFERRED_MESSAGE) or interaction.pressed, "only a press can update a message")
        interaction.acknowledged_after = waited
        if kind == MESSAGE:
            interaction.original = await self._publish(interaction.channel, body, files, interaction=interaction)
        elif kind == DEFERRED_MESSAGE:
            flags = LOADING | body.get("flags", 0)
            interaction.original = await self.post(self.bot, interaction.channel, flags=flags, interaction=interaction)
        else:
            require(kind in (DEFERRED_UPDATE, UPDATE), "unknown kind of response")
            interaction.original = await self._revise(interaction.pressed, body, files)
        return {"interaction": {"id": interaction.id, "response_message_id": interaction.original.id}}

    async def _follow_up(self, request):
        interaction = self._live_interaction(request)
        body, files = await self._read(request)
        if interaction.original.flags & LOADING:
            # It takes the place of the thinking state, whose audience was fixed when it was deferred.
            return self._as_seen(await self._revise(interaction.original, body, files))
        interaction.followups.append(await self._publish(interaction.channel, body, files, interaction=interaction))
        return self._as_seen(interaction.followups[-1])

    async def _edit_original(self, request):
        return self._as_seen(await self._revise(self._original(request), *await self._read(request)))

    async def _delete_original(self, request):
        await self.delete(self._original(request))

    def _channel(self, request, needs=0):
        channel = self.channels[request.match_info["channel"]]
        if needs & ~channel.bot_permissions:
            raise Rejected(403, 50013, "Missing Permissions")
        return channel

    def _post(self, request, needs=0):
        channel, post = self._channel(request, needs), self.posts.get(request.match_info["message"])
        if post is None or post.channel is not channel or post.is_private:
            raise Rejected(404, 10008, "Unknown Message")
        return post

    def _live_interaction(self, request):
        interaction = self.interactions[request.match_info["token"]]
        require(interaction.original, "the token was used before the acknowledgement", 10015, 404)
        if interaction.is_expired or time.monotonic() - interaction.started_at > TOKEN_SECONDS:
            raise Rejected(401, 50027, "Invalid Webhook Token")
        return interaction

    def _original(self, request):
        post = self._live_interaction(request).original
        if post.id not in self.posts:
            raise Rejected(404, 10008, "Unknown Message")
        return post

    async def _read(self, request):
        if request.content_type == "application/json":
            return await request.json(), []
        body, files = {}, []
        async for part in await request.multipart():
            if part.name == "payload_json":
                body = json.loads(await part.text())
            else:
                files.append((part.filename, bytes(await part.read())))
        return body, files

    def _fields(self, body, files):
        rules.check_message(body, files)
        if rules.may_ping(body):
            self.violations.append("a message was allowed to ping")
        fields = {key: body[key] for key in ("content", "components") if body.get(key) is not None}
        if files or "attachments" in body:
            alt_texts = {about["id"]: about.get("description") for about in body.get("attachments") or []}
            fields["files"] = [self.file(*file, alt_texts.get(index)) for index, file in enumerate(files)]
        return fields

    async def _publish(self, channel, body, files, **fields):
        rules.check_not_empty(body, files)
        return await self.post(self.bot, channel, flags=body.get("flags", 0), **self._fields(body, files), **fields)

    async def _revise(self, post, body, files):
        rules.check_not_empty({"content": post.content} | body, files or post.files)
        fields = self._fields(body, files)
        for replaced in post.files if "files" in fields else ():
            del self.files[replaced.id]
        await self.edit(post, flags=post.flags & ~LOADING, **fields)
        return post
