"""The inference service as offered by `deadpan serve` on another machine."""

import io
import logging
from typing import Any

import aiohttp

from deadpan.inference import wire
from deadpan.inference.asking import Asking
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import Refusal, Request, SetupError

log = logging.getLogger(__name__)
REFUSED = 422
UNREACHABLE = "I can't reach my models just now. Try again in a minute."
CONNECT_SECONDS = 10
ANSWER_SECONDS = 300  # The server's own queue and time limit normally answer long before this.


class RemoteService(Asking):
    def __init__(self, settings: ModelSettings, token: str) -> None:
        self._url = settings.server_url.rstrip("/")
        self._headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
        self._session: aiohttp.ClientSession | None = None

    async def start(self) -> None:
        if self._session:
            return
        timeout = aiohttp.ClientTimeout(total=ANSWER_SECONDS, sock_connect=CONNECT_SECONDS)
        self._session = aiohttp.ClientSession(headers=self._headers, timeout=timeout)
        try:
            async with self._session.get(f"{self._url}/v1/health", allow_redirects=False) as response:
                problem = {200: "", 401: "it refused DEADPAN_TOKEN"}.get(response.status, f"status {response.status}")
        except (aiohttp.ClientError, TimeoutError) as error:
            problem = type(error).__name__
        if problem:
            await self.close()
            raise SetupError(f"models.server_url: cannot use `deadpan serve` at {self._url}: {problem}.")

    async def close(self) -> None:
        if session := self._session:
            self._session = None
            await session.close()

    async def ask(self, request: Request, background: bool) -> list[Any]:
        if self._session is None:
            raise Refusal(UNREACHABLE)
        url, body = f"{self._url}/v1/{wire.PATHS[type(request)]}", wire.encode(request, background)
        try:
            async with self._session.post(url, data=io.BytesIO(body.encode()), allow_redirects=False) as response:
                if response.status == REFUSED:
                    raise Refusal((await response.json())["error"])
                response.raise_for_status()
                return list(wire.Answered.model_validate_json(await response.read()).answer)
        except (aiohttp.ClientError, TimeoutError) as error:
            log.warning("The model server failed: %s %s", type(error).__name__, getattr(error, "status", ""))
            raise Refusal(UNREACHABLE) from None
