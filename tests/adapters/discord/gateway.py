"""The fake Discord's gateway: identifying, heartbeats, intents and resuming."""

from aiohttp import web

DISPATCH, HEARTBEAT, IDENTIFY, RESUME, HELLO, HEARTBEAT_ACK = 0, 1, 2, 6, 10, 11
MESSAGE_CONTENT = 1 << 15
# By the start of an event's name: the intent that it needs in a server, and in a DM.
INTENTS = {"MESSAGE_REACTION": (1 << 10, 1 << 13), "MESSAGE": (1 << 9, 1 << 12)}


class Gateway:
    def __init__(self, discord):
        self.allows_content = True
        self.heartbeats = 0
        self._discord = discord
        self._socket = None
        self._intents = 0
        self._events = []

    @property
    def sends_content(self):
        return bool(self._intents & MESSAGE_CONTENT)

    @property
    def is_connected(self):
        return self._socket is not None

    async def dispatch(self, name, data):
        needs = next((pair for start, pair in INTENTS.items() if name.startswith(start)), None)
        if needs and not self._intents & needs["guild_id" not in data]:
            return
        self._events.append({"op": DISPATCH, "t": name, "s": len(self._events) + 1, "d": data})
        if self._socket is not None and not self._socket.closed:
            await self._socket.send_json(self._events[-1])

    def forget_old(self):
        self._events[:-500] = [None] * len(self._events[:-500])

    async def ask_for_heartbeat(self):
        await self._socket.send_json({"op": HEARTBEAT, "d": None})

    async def close(self, code):
        socket, self._socket = self._socket, None
        if socket is not None:
            await socket.close(code=code)

    async def serve(self, request):
        socket = web.WebSocketResponse(timeout=0.2)
        await socket.prepare(request)
        await socket.send_json({"op": HELLO, "d": {"heartbeat_interval": 41_250}})
        async for frame in socket:
            message = frame.json()
            if message["op"] == HEARTBEAT:
                self.heartbeats += 1
                await socket.send_json({"op": HEARTBEAT_ACK})
            elif message["d"]["token"] != self._discord.token:
                await socket.close(code=4004)
            elif message["op"] == IDENTIFY:
                await self._identify(socket, message["d"]["intents"])
            elif message["op"] == RESUME:
                await self._resume(socket, message["d"]["seq"])
        if self._socket is socket:
            self._socket = None
        return socket

    async def _identify(self, socket, intents):
        if intents & MESSAGE_CONTENT and not self.allows_content:
            await socket.close(code=4014)
            return
        discord = self._discord
        self._socket, self._intents, self._events = socket, intents, []
        ready = {
            "user": discord.bot.payload(),
            "session_id": "session",
            "application": {"id": discord.bot.id, "flags": 0},
        }
        ready["resume_gateway_url"] = discord.settings.gateway_url
        guilds = [{"id": guild_id, "unavailable": True} for guild_id in discord.joined_at]
        await self.dispatch("READY", ready | {"guilds": guilds})
        for guild_id in discord.joined_at:
            await self.dispatch("GUILD_CREATE", discord.guild_payload(guild_id) | {"unavailable": False})

    async def _resume(self, socket, seen):
        while seen < len(self._events):
            await socket.send_json(self._events[seen])
            seen += 1
        self._socket = socket
        await self.dispatch("RESUMED", {})
