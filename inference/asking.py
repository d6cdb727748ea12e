"""The `Inference` methods, for a service that passes every kind of request on in the same way."""

from abc import ABC, abstractmethod
from typing import Any, Self

from deadpan.inference.types import HumourRequest, PoemRequest, Reading, Request, RoastRequest, TagsRequest


class Asking(ABC):
    @abstractmethod
    async def start(self) -> None: ...

    @abstractmethod
    async def close(self) -> None: ...

    @abstractmethod
    async def ask(self, request: Request, background: bool) -> list[Any]: ...

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def write(self, request: RoastRequest | PoemRequest) -> list[str]:
        return await self.ask(request, background=False)

    async def tags(self, request: TagsRequest, *, background: bool = False) -> list[str]:
        return await self.ask(request, background)

    async def humour(self, request: HumourRequest, *, background: bool = False) -> list[Reading]:
        return await self.ask(request, background)
