"""The inference service as Ray Serve replicas, on a cluster that the operator has started."""

import asyncio
import logging
import math
from typing import Any

import ray
from ray import serve
from ray.exceptions import RayError
from ray.serve.exceptions import RayServeException

from deadpan.inference.asking import Asking
from deadpan.inference.service import RESTARTING, Service
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import Refusal, Request, SetupError

log = logging.getLogger(__name__)
APPLICATION = "deadpan"
ATTEMPTS = 3
ANSWER_SECONDS = 280  # Under the bot's own limit, so that it hears the reason.
MOST_IN_FLIGHT = 1024  # Each replica's own queue decides who waits and who is turned away.


class Replica:
    async def __init__(self, settings: ModelSettings) -> None:  # type: ignore[misc]
        self._service = Service(settings)
        await self._service.start()

    async def __call__(self, request: Request, background: bool) -> list[Any] | Refusal:
        try:
            return await self._service.ask(request, background)
        except Refusal as refusal:
            return refusal  # Raised, it would be logged as a failure.


class Replicas(Asking):
    def __init__(self, settings: ModelSettings, address: str, count: int) -> None:
        self._settings, self._address, self._count = settings, address, count
        self._handle: Any = None

    async def start(self) -> None:
        try:
            self._handle = self._handle or await asyncio.to_thread(self._deploy)
        except (ConnectionError, RuntimeError, ValueError) as error:
            raise SetupError(f"serve.ray_address: {str(error).strip().splitlines()[-1]}") from None

    def _deploy(self) -> Any:
        ray.init(self._address, log_to_driver=False, logging_level=logging.WARNING)
        # Ray's own HTTP proxy would answer without the token.
        serve.start(proxy_location="Disabled")
        gpus = 0 if self._settings.device == "cpu" else ray.cluster_resources().get("GPU", 0)
        deployment = serve.deployment(
            num_replicas=self._count,
            max_ongoing_requests=MOST_IN_FLIGHT,
            ray_actor_options={"num_gpus": 1 / math.ceil(self._count / gpus) if gpus else 0},
            logging_config={"enable_access_log": False},
        )(Replica)
        return serve.run(deployment.bind(self._settings), name=APPLICATION, route_prefix=None)

    async def close(self) -> None:
        if self._handle:
            self._handle = None
            await asyncio.to_thread(serve.delete, APPLICATION)
            ray.shutdown()

    async def ask(self, request: Request, background: bool) -> list[Any]:
        """A request changes nothing, so one that was lost with its replica goes to another."""
        for _ in range(ATTEMPTS):
            try:
                answer = await asyncio.wait_for(self._handle.remote(request, background), ANSWER_SECONDS)
            except TimeoutError:
                break
            except (RayError, RayServeException) as error:
                log.warning("A replica failed: %s", type(error).__name__)
                continue
            if isinstance(answer, Refusal):
                raise answer
            return list(answer)
        raise Refusal(RESTARTING)
