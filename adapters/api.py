"""`deadpan serve`: the inference service over HTTP."""

import hmac
import time
from collections import Counter, defaultdict
from contextlib import AbstractAsyncContextManager
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from pydantic import ValidationError

from deadpan.adapters.guard import guard, is_loopback
from deadpan.adapters.listening import listening
from deadpan.bot.config import ServeSettings
from deadpan.bot.hashtags import MAX_ALBUM_PICTURES
from deadpan.bot.memory import MAX_TEXT_LENGTH
from deadpan.bot.ranking import MARGIN, STRETCH
from deadpan.inference import wire
from deadpan.inference.remote import REFUSED
from deadpan.inference.tag_text import is_valid
from deadpan.inference.types import (
    MAX_OWN_TAGS,
    MAX_PICTURE_BYTES,
    HumourRequest,
    Inference,
    Refusal,
    Request,
    SetupError,
    TagsRequest,
)

MAX_BODY_BYTES = MAX_ALBUM_PICTURES * MAX_PICTURE_BYTES * 4 // 3 + 100_000
MAX_LINES = STRETCH + 2 * MARGIN
MAX_CHARACTERS = 2 * MAX_ALBUM_PICTURES * MAX_TEXT_LENGTH


def check_exposure(settings: ServeSettings, token: str) -> None:
    if not (token or is_loopback(settings.host)):
        raise SetupError(f"serve.host: listening on {settings.host} needs a secret in DEADPAN_TOKEN.")


def _require(token: str) -> Middleware:
    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        given = request.headers.get("Authorization", "").encode(errors="replace")
        if not hmac.compare_digest(given, f"Bearer {token}".encode()):
            return web.json_response({"error": "A wrong or missing token."}, status=401)
        return await handler(request)

    return check


def _check_size(request: Request) -> None:
    """One oversized request must not hold up, or time out, the models that everyone shares."""
    texts = [value for value in vars(request).values() if isinstance(value, str)]
    if isinstance(request, HumourRequest):
        if len(texts := [line.text for line in request.lines]) > MAX_LINES:
            raise Refusal(f"Send at most {MAX_LINES} lines at a time.")
    elif isinstance(request, TagsRequest):
        if not (0 < len(request.pictures) <= MAX_ALBUM_PICTURES and request.count > 0):
            raise Refusal(f"Send 1 to {MAX_ALBUM_PICTURES} pictures, and a count of 1 or more.")
        if len(request.own) > MAX_OWN_TAGS or not all(map(is_valid, request.own)):
            raise Refusal(f"Send at most {MAX_OWN_TAGS} own tags, each a valid hashtag without its #.")
    if any(len(text) > MAX_CHARACTERS for text in texts):
        raise Refusal(f"A text may have at most {MAX_CHARACTERS} characters.")


class Api:
    def __init__(self, inference: Inference) -> None:
        self._inference = inference
        self._requests: Counter[tuple[str, str]] = Counter()
        self._seconds: defaultdict[str, float] = defaultdict(float)

    async def answer(self, http: web.Request) -> web.Response:
        job, start = http.match_info["job"], time.perf_counter()
        try:
            answer = await self._ask(*wire.decode(job, await http.read()))
            outcome, status, body = "answered", 200, wire.Answered(answer=answer).model_dump(mode="json")
        except Refusal as refusal:
            outcome, status, body = "refused", REFUSED, {"error": str(refusal)}
        except ValidationError as error:
            problem = error.errors()[0]
            outcome, status, body = (
                "malformed",
                400,
                {"error": f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"},
            )
        self._requests[job, outcome] += 1
        self._seconds[job] += time.perf_counter() - start
        return web.json_response(body, status=status)

    async def health(self, _: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    async def metrics(self, _: web.Request) -> web.Response:
        lines = ["# TYPE deadpan_requests_total counter"]
        lines += [f'deadpan_requests_total{{job_kind="{j}",outcome="{o}"}} {n}' for (j, o), n in self._requests.items()]
        lines += ["# TYPE deadpan_request_seconds_total counter"]
        lines += [f'deadpan_request_seconds_total{{job_kind="{job}"}} {total}' for job, total in self._seconds.items()]
        return web.Response(text="\n".join(lines) + "\n")

    async def _ask(self, request: Request, background: bool) -> Any:
        _check_size(request)
        if isinstance(request, HumourRequest):
            return await self._inference.humour(request, background=background)
        if isinstance(request, TagsRequest):
            return await self._inference.tags(request, background=background)
        return await self._inference.write(request)


def serve_api(inference: Inference, settings: ServeSettings, token: str) -> AbstractAsyncContextManager[str]:
    check_exposure(settings, token)
    api = Api(inference)
    app = web.Application(middlewares=[_require(token) if token else guard("")], client_max_size=MAX_BODY_BYTES)
    app.router.add_post(f"/v1/{{job:{'|'.join(wire.PATHS.values())}}}", api.answer)
    app.router.add_get("/v1/health", api.health)
    app.router.add_get("/metrics", api.metrics)
    return listening(app, settings.host, settings.port, "serve")
