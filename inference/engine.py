"""Owns the models, and answers requests in batches."""

import gc
import logging
from collections.abc import Collection, Sequence
from functools import cached_property

import torch

from deadpan.inference.composer import Composer
from deadpan.inference.eyes import Eyes, Look
from deadpan.inference.humour import HumourReader
from deadpan.inference.runtime import Runtime
from deadpan.inference.safety import TextGate, check_picture
from deadpan.inference.settings import ModelSettings
from deadpan.inference.tagger import Tagger
from deadpan.inference.types import (
    Answer,
    Feature,
    HumourRequest,
    PoemRequest,
    Refusal,
    Request,
    RoastRequest,
    TagsRequest,
    pictures_of,
)

log = logging.getLogger(__name__)
GPU_BATCH = 32


class Engine:
    def __init__(self, settings: ModelSettings, runtime: Runtime | None = None) -> None:
        self._settings = settings
        self._runtime = runtime or Runtime.choose(settings.device, settings.quantise)
        # A processor is already fully used by one request, whose sender would only wait for the others.
        self.batch_size = GPU_BATCH if self._runtime.device.type == "cuda" else 1
        self._affordable = GPU_BATCH

    @cached_property
    def eyes(self) -> Eyes:
        return Eyes(self._settings, self._runtime)

    @cached_property
    def gate(self) -> TextGate:
        return TextGate(self._settings.toxicity, self._runtime)

    @cached_property
    def composer(self) -> Composer:
        return Composer(self._settings, self._runtime, self.gate)

    @cached_property
    def tagger(self) -> Tagger:
        return Tagger(self._settings.weights_file("tagger"), self._settings.embedder, self._runtime)

    @cached_property
    def humour(self) -> HumourReader:
        return HumourReader(self._settings, self._runtime)

    def load(self, features: Collection[Feature]) -> None:
        if "write" in features:
            _ = self.eyes.describer, self.composer
        if "tags" in features:
            _ = self.eyes.describer, self.gate, self.tagger
        if "humour" in features:
            _ = self.humour

    def answer(self, requests: Sequence[Request]) -> list[Answer]:
        """Running out of memory halves the batch, which then grows back by one with each full batch."""
        answers: list[Answer] = []
        while batch := requests[len(answers) :][: self._affordable]:
            try:
                answers += self._answer_together(batch)
                self._affordable += len(batch) == self._affordable
                continue
            except torch.OutOfMemoryError:
                pass  # Outside the handler, the failed attempt's tensors can be freed.
            self._free_memory()
            if len(batch) == 1:
                answers.append(Refusal("I ran out of memory. Try again in a minute."))
            else:
                self._affordable = len(batch) // 2
        return answers

    def _free_memory(self) -> None:
        log.warning("The device ran out of memory.")
        if "composer" in vars(self):
            self.composer.drafter.writer.sampler.steps.forget()
            self.eyes.describer.sampler.steps.forget()
        gc.collect()
        torch.cuda.empty_cache()

    def _answer_together(self, requests: Sequence[Request]) -> list[Answer]:
        files = [data for request in requests for data in pictures_of(request)]
        looks = iter(self.eyes.look(files) if files else ())
        answers: dict[int, Answer] = {}
        to_write: dict[int, tuple[RoastRequest | PoemRequest, Look]] = {}
        for index, request in enumerate(requests):
            seen = [next(looks) for _ in pictures_of(request)]
            try:
                fit = [_if_fit(look, isinstance(request, PoemRequest)) for look in seen]
            except Refusal as refusal:
                answers[index] = refusal
                continue
            if isinstance(request, HumourRequest):
                answers[index] = self.humour.read(request.lines)
            elif isinstance(request, TagsRequest):
                answers[index] = self._tag(request, fit)
            else:
                to_write[index] = request, fit[0]
        if to_write:
            asked, shown = zip(*to_write.values(), strict=True)
            answers |= zip(to_write, self.composer.compose(asked, self.eyes.scenes(shown)), strict=True)
        return [answers[index] for index in range(len(requests))]

    def _tag(self, request: TagsRequest, looks: Sequence[Look]) -> list[str]:
        regions, printed = torch.stack([look.regions for look in looks]), " | ".join(self.eyes.printed_words(looks))
        return self.tagger.suggest(request, regions, printed, self.gate.are_clean)

    def sweep(self) -> None:
        if "eyes" in vars(self):
            self.eyes.looks.expire()


def _if_fit(look: Look | Refusal, allow_misfortune: bool) -> Look:
    if isinstance(look, Refusal):
        raise look
    check_picture(look.rating, allow_misfortune=allow_misfortune)
    return look
