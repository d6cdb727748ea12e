"""Looks at each picture once, whichever features ask, and puts it into words only on demand."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from cachetools import TTLCache
from PIL import Image
from torch import Tensor

from deadpan.inference.describer import Describer
from deadpan.inference.embedder import Embedder
from deadpan.inference.pictures import decode
from deadpan.inference.prompts import Scene
from deadpan.inference.rating import Rater
from deadpan.inference.runtime import Runtime
from deadpan.inference.settings import ModelSettings

CACHED_PICTURES = 64
CACHE_SECONDS = 600
HAS_WORDS = 0.4


@dataclass
class Look:
    """Holds only what comes from the picture itself, so that it can be shared between chats."""

    embedding: Tensor
    rating: dict[str, float]
    content: Image.Image | Scene
    """The pixels, until they have been described."""


class Eyes:
    def __init__(self, settings: ModelSettings, runtime: Runtime) -> None:
        self._settings, self._runtime = settings, runtime
        self._rater = Rater.load(settings.weights_file("rating"), settings.embedder)
        self._embedder = Embedder(settings.embedder, runtime)
        self.looks: TTLCache[bytes, Look] = TTLCache(CACHED_PICTURES, CACHE_SECONDS)

    @cached_property
    def describer(self) -> Describer:
        return Describer(self._settings.describer, self._runtime)

    def look(self, data: bytes) -> Look:
        key = hashlib.sha256(data).digest()
        if (look := self.looks.get(key)) is None:
            picture = decode(data)
            embedding = self._embedder.embed(picture)
            look = self.looks[key] = Look(embedding, self._rater.rate(embedding), picture)
        return look

    def scene(self, look: Look) -> Scene:
        if not isinstance(look.content, Scene):
            seen = [self.describer.see(look.content)]
            words = self.describer.read(seen)[0] if look.rating["words"] > HAS_WORDS else ""
            look.content = Scene(self.describer.describe(seen)[0], words)
        return look.content
