"""Owns the models, and answers one request at a time."""

from collections.abc import Collection
from functools import cached_property

import torch

from deadpan.inference.composer import Composer
from deadpan.inference.eyes import Eyes
from deadpan.inference.humour import HumourScorer
from deadpan.inference.runtime import Runtime
from deadpan.inference.safety import check_picture
from deadpan.inference.settings import ModelSettings
from deadpan.inference.tagger import Tagger
from deadpan.inference.types import Feature, HumourRequest, PoemRequest, Reading, Request, TagsRequest


class Engine:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._runtime = Runtime.choose(settings.device, settings.quantise)

    @cached_property
    def eyes(self) -> Eyes:
        return Eyes(self._settings, self._runtime)

    @cached_property
    def composer(self) -> Composer:
        return Composer(self._settings, self._runtime)

    @cached_property
    def tagger(self) -> Tagger:
        return Tagger.load(self._settings.weights_file("tagger"), self._settings.embedder)

    @cached_property
    def humour(self) -> HumourScorer:
        return HumourScorer(self._settings, self._runtime)

    def load(self, features: Collection[Feature]) -> None:
        if "write" in features:
            _ = self.eyes.describer, self.composer
        if "tags" in features:
            _ = self.eyes, self.tagger
        if "humour" in features:
            _ = self.humour

    def answer(self, request: Request) -> list[str] | list[Reading]:
        if isinstance(request, HumourRequest):
            return self.humour.read(request.texts)
        if isinstance(request, TagsRequest):
            looks = [self.eyes.look(picture) for picture in request.pictures]
            for look in looks:
                check_picture(look.rating)
            return self.tagger.suggest(torch.stack([look.embedding for look in looks]), request.text, request.count)
        look = self.eyes.look(request.picture)
        check_picture(look.rating, allow_misfortune=isinstance(request, PoemRequest))
        return self.composer.compose(request, self.eyes.scene(look))

    def sweep(self) -> None:
        if "eyes" in vars(self):
            self.eyes.looks.expire()
