"""Looks at each picture once, whichever features ask, and puts it into words only on demand."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from cachetools import TTLCache
from torch import Tensor

from deadpan.inference.describer import Describer
from deadpan.inference.embedder import Embedder
from deadpan.inference.pictures import decode, in_parallel
from deadpan.inference.prompts import Scene
from deadpan.inference.rating import Rater
from deadpan.inference.runtime import Runtime
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import Refusal

CACHED_PICTURES = 64
CACHE_SECONDS = 600
# A sign in the background may give a hashtag, but would distract the writer.
HAS_WORDS, IS_ABOUT_ITS_WORDS = 0.1, 0.4


@dataclass(eq=False)
class Look:
    """Holds only what comes from the picture itself, so that it can be shared between chats."""

    regions: Tensor
    rating: dict[str, float]
    content: Tensor | Scene
    """The pixels, until they have been described."""

    @property
    def has_words(self) -> bool:
        return self.rating["words"] > HAS_WORDS


class Eyes:
    def __init__(self, settings: ModelSettings, runtime: Runtime) -> None:
        self._settings, self._runtime = settings, runtime
        self._rater = Rater.load(settings.weights_file("rating"), settings.embedder)
        self._embedder = Embedder(settings.embedder, runtime)
        self.looks: TTLCache[bytes, Look] = TTLCache(CACHED_PICTURES, CACHE_SECONDS)

    @cached_property
    def describer(self) -> Describer:
        return Describer(self._settings.describer, self._runtime)

    def look(self, files: Sequence[bytes]) -> list[Look | Refusal]:
        keys = [hashlib.sha256(data).digest() for data in files]
        found: dict[bytes, Look | Refusal] = {key: look for key in keys if (look := self.looks.get(key))}
        unseen = {key: data for key, data in zip(keys, files, strict=True) if key not in found}
        pictures = {}
        for key, picture in zip(unseen, in_parallel(_try_to_decode, list(unseen.values())), strict=True):
            if isinstance(picture, Refusal):
                found[key] = picture
            else:
                pictures[key] = picture
        if pictures:
            surveyed = self._embedder.survey(list(pictures.values()))
            for (key, picture), regions in zip(pictures.items(), surveyed, strict=True):
                found[key] = self.looks[key] = Look(regions, self._rater.rate(regions[0]), picture)
        return [found[key] for key in keys]

    def scenes(self, looks: Sequence[Look]) -> list[Scene]:
        return [
            scene if look.rating["words"] > IS_ABOUT_ITS_WORDS else Scene(scene.description)
            for look, scene in zip(looks, self._described(looks), strict=True)
        ]

    def printed_words(self, looks: Sequence[Look]) -> list[str]:
        return [scene.printed_words for scene in self._described([look for look in looks if look.has_words])]

    def _described(self, looks: Sequence[Look]) -> list[Scene]:
        if pixels := {look: look.content for look in looks if not isinstance(look.content, Scene)}:
            have_words = [look.has_words for look in pixels]
            for look, scene in zip(pixels, self.describer.describe(list(pixels.values()), have_words), strict=True):
                look.content = scene
        return [look.content for look in looks if isinstance(look.content, Scene)]


def _try_to_decode(data: bytes) -> Tensor | Refusal:
    try:
        return decode(data)
    except Refusal as refusal:
        return refusal
