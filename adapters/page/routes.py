"""The page's HTTP endpoints. Browsers act through POSTs, and hear of every change over a WebSocket."""

import asyncio
import logging
from contextlib import suppress
from importlib.resources import files
from pathlib import PurePath

from aiohttp import WSCloseCode, web
from aiohttp.typedefs import Handler
from pydantic import ValidationError

from deadpan.adapters.page import uploads
from deadpan.adapters.page.actions import ACTION, MAX_TEXT_LENGTH, REACTIONS
from deadpan.adapters.page.chat import GroupChat
from deadpan.adapters.page.people import ADMIN, DEADPAN, PERSONAS
from deadpan.adapters.page.transcript import Json
from deadpan.bot.commands import COMMANDS, PERIODS
from deadpan.inference.errors import log_failure
from deadpan.inference.types import FORMS, HEATS, MAX_PICTURE_BYTES, TOO_MANY_BYTES, Refusal

log = logging.getLogger(__name__)
UPLOADS_AT_ONCE = 4
UPLOAD_SECONDS = 120
# Not from `mimetypes`, which on Windows may call a script plain text.
STATIC_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
CHOICES = {"roast": HEATS, "poem": FORMS, "funniest": PERIODS}
HELLO: Json = {
    "type": "hello",
    "bot": {"id": DEADPAN.id, "name": DEADPAN.name},
    "personas": [{"id": person.id, "name": person.name, "admin": person == ADMIN} for person in PERSONAS.values()],
    "commands": [{"name": name, "about": about, "choices": CHOICES.get(name, ())} for name, about in COMMANDS.items()],
    "reactions": REACTIONS,
    "maxTextLength": MAX_TEXT_LENGTH,
    "limits": {
        "pictureBytes": {"most": MAX_PICTURE_BYTES, "reason": TOO_MANY_BYTES},
        "albumBytes": {"most": uploads.MAX_ALBUM_BYTES, "reason": uploads.ALBUM_TOO_LARGE},
        "albumPictures": {"most": uploads.MAX_ALBUM_PICTURES, "reason": uploads.TOO_MANY_PICTURES},
    },
}


@web.middleware
async def explain_failures(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPException:
        raise
    except Refusal as refusal:
        return web.Response(status=400, text=str(refusal))
    except Exception as error:
        log_failure(log, "A request to the page failed", error)
        return web.Response(status=500, text="Something went wrong on my side. Try again in a moment.")


class Routes:
    def __init__(self, chat: GroupChat) -> None:
        self._chat = chat
        self._sockets: set[web.WebSocketResponse] = set()
        self._upload_slots = asyncio.Semaphore(UPLOADS_AT_ONCE)
        self._static_files = {
            file.name: (file.read_bytes(), STATIC_TYPES[suffix])
            for file in (files(__package__) / "static").iterdir()
            if (suffix := PurePath(file.name).suffix) in STATIC_TYPES
        }

    def under(self, home: str) -> list[web.RouteDef]:
        return [
            web.get(home, self._static),
            web.get(home + "static/{name}", self._static),
            web.get(home + "pictures/{id}", self._picture),
            web.get(home + "events", self._events),
            web.post(home + "messages", self._post),
            web.post(home + "actions", self._act),
        ]

    async def close_sockets(self, _: web.Application) -> None:
        await asyncio.gather(*(socket.close(code=WSCloseCode.GOING_AWAY, drain=False) for socket in self._sockets))

    async def _static(self, request: web.Request) -> web.Response:
        file = self._static_files.get(request.match_info.get("name", "index.html"))
        if file is None:
            raise web.HTTPNotFound
        body, content_type = file
        return web.Response(body=body, content_type=content_type, charset="utf-8")

    async def _picture(self, request: web.Request) -> web.Response:
        data = self._chat.transcript.file(request.match_info["id"])
        if data is None:
            raise web.HTTPNotFound
        content_type = uploads.media_type(data)
        headers = {"Content-Security-Policy": "default-src 'none'; sandbox"}
        if content_type == uploads.UNKNOWN_TYPE:
            headers["Content-Disposition"] = "attachment"
        return web.Response(body=data, content_type=content_type, headers=headers)

    async def _post(self, request: web.Request) -> web.Response:
        try:
            async with asyncio.timeout(UPLOAD_SECONDS), self._upload_slots:
                self._chat.post(*await uploads.read_post(request))
        except TimeoutError:
            raise Refusal("That upload took too long. Try again.") from None
        return web.Response(status=204)

    async def _act(self, request: web.Request) -> web.Response:
        try:
            action = ACTION.validate_json(await request.read())
        except ValidationError:
            raise Refusal(uploads.MALFORMED) from None
        self._chat.act(action)
        return web.Response(status=204)

    async def _events(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(timeout=1, heartbeat=30, max_msg_size=1024)
        await socket.prepare(request)
        self._sockets.add(socket)
        sender = asyncio.create_task(self._send_changes(socket))
        try:
            async for _ in socket:  # Reading is what answers pings and notices a close.
                pass
        finally:
            self._sockets.discard(socket)
            sender.cancel()
        return socket

    async def _send_changes(self, socket: web.WebSocketResponse) -> None:
        with suppress(ConnectionError), self._chat.transcript.feed() as feed:
            await socket.send_json(HELLO)
            while True:
                await socket.send_json(await feed.get())
