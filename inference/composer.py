"""From requests and their scenes to checked replies: vet, draft, rank, gate."""

import functools
import itertools
import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from deadpan.inference import weightfile
from deadpan.inference.digs import DigDetector
from deadpan.inference.drafter import SAMPLING, Drafter, Order, plan_in, reply_in
from deadpan.inference.guest_writer import GuestWriter
from deadpan.inference.judge import Judge
from deadpan.inference.prompts import Scene
from deadpan.inference.runtime import Runtime
from deadpan.inference.safety import TextGate
from deadpan.inference.settings import ModelSettings
from deadpan.inference.subjects import (
    PEOPLE,
    gets_personal,
    is_fair,
    keeps_to_the_situation,
    may_be_asked_for,
    points_at_someone,
)
from deadpan.inference.types import PoemRequest, Refusal, RoastRequest
from deadpan.inference.writer import Drafts, Score

KEPT = 3
NOTHING_FIT = "Nothing I came up with was fit to send. Ask me again."
PERSONAL = "With people in the picture, I only tease things like the outfit or the setting, so I'll pass on that."
Attempt = Callable[[dict[int, Order]], dict[int, Drafts]]


def _retried(order: Order) -> Order:
    """A portrait offers little but its person to roast, so the second attempt aims at the taking of it."""
    return replace(order, seed=order.seed + 1, wish=order.wish or ("" if order.form else "the photo"))


class Composer:
    def __init__(self, settings: ModelSettings, runtime: Runtime, gate: TextGate) -> None:
        judges, notes = weightfile.load(settings.weights_file("judges"), settings.writer)
        self._judges = {kind: Judge(judges, notes, kind, runtime.device) for kind in SAMPLING}
        # A GPU's step costs the same for all the drafts as for a few.
        hurries = settings.quantise and runtime.device.type == "cpu"
        self._early_scores = {kind: judge.foresee for kind, judge in self._judges.items()} if hurries else None
        self._count = settings.candidates
        self.drafter = Drafter(settings.writer, settings.weights_file("writer"), runtime)
        self._guest = GuestWriter(settings) if settings.writer_url else None
        self._digs, self.gate = DigDetector(judges, self.drafter.writer), gate

    def compose(
        self, requests: Sequence[RoastRequest | PoemRequest], scenes: Sequence[Scene]
    ) -> list[list[str] | Refusal]:
        orders = {
            index: self._order(request, scene)
            for index, (request, scene) in enumerate(zip(requests, scenes, strict=True))
            if isinstance(request, PoemRequest) or not self._is_personal(request, scene.description)
        }
        answers = dict(zip(orders, self._write(self._vet(list(orders.values()))), strict=True))
        return [
            answers.get(index) or Refusal(NOTHING_FIT if index in orders else PERSONAL)
            for index in range(len(requests))
        ]

    def _is_personal(self, request: RoastRequest, description: str) -> bool:
        if gets_personal(request.target, request.text, description):
            return True
        if PEOPLE.search(description):
            return self._digs.is_dig(request.text)
        words = f"{request.target} {request.text}".strip()
        return points_at_someone(words, description) and self._digs.is_dig(words)

    def _write(self, orders: Sequence[Order]) -> list[list[str]]:
        replies: list[list[str]] = [[] for _ in orders]
        # The last attempt finishes all its drafts.
        hurried = functools.partial(self._own_drafts, scores=self._early_scores)
        attempts: list[tuple[Attempt, Sequence[Order]]] = [
            (hurried, orders),
            (self._own_drafts, [*map(_retried, orders)]),
        ]
        if self._guest:
            attempts.insert(0, (functools.partial(self._guest_drafts, self._guest), orders))
        for attempt, worded in attempts:
            wanting = {index: order for index, order in enumerate(worded) if not replies[index]}
            drafts = attempt(wanting)
            rankings = {index: self._best_first(wanting[index], some) for index, some in drafts.items()}
            while offered := [
                (index, draft)
                for index, ranking in rankings.items()
                if not replies[index]
                for draft in itertools.islice(ranking, KEPT)
            ]:
                for index, draft in itertools.compress(offered, self.gate.are_clean([text for _, text in offered])):
                    replies[index].append(reply_in(draft))
        return replies

    def _own_drafts(self, orders: dict[int, Order], scores: Mapping[str, Score] | None = None) -> dict[int, Drafts]:
        return dict(zip(orders, self.drafter.draft(list(orders.values()), self._count, scores=scores), strict=True))

    def _guest_drafts(self, guest: GuestWriter, orders: dict[int, Order]) -> dict[int, Drafts]:
        # The judges work from the shipped writer's states, so it reads the guest's drafts.
        found = zip(orders, guest.draft(list(orders.values()), self._count), strict=True)
        return {index: self.drafter.writer.read(orders[index].prompt, texts) for index, texts in found if texts}

    def _order(self, request: RoastRequest | PoemRequest, scene: Scene) -> Order:
        seed = secrets.randbits(32) if request.seed is None else request.seed % 2**63
        if isinstance(request, PoemRequest):
            theme = request.theme if is_fair(request.theme, scene.description, teasing=True) else ""
            return Order(scene, seed, form=request.form, wish=theme)
        # Words that cannot be vouched for are left out, and the surroundings are roasted.
        post = request.text if keeps_to_the_situation(request.text, scene.description) else ""
        target = request.target if may_be_asked_for(request.target, scene.description) else ""
        return Order(replace(scene, post=post), seed, request.heat, wish=target)

    def _vet(self, orders: Sequence[Order]) -> list[Order]:
        texts = []
        for order in orders:
            readable = self.gate.can_read(order.wish, order.scene.description)
            texts += [order.scene.printed_words, order.scene.post, order.wish if readable else ""]
        admitted = iter(self.gate.admit(texts))
        return [
            replace(order, scene=Scene(order.scene.description, next(admitted), next(admitted)), wish=next(admitted))
            for order in orders
        ]

    def _best_first(self, order: Order, drafts: Drafts) -> Iterator[str]:
        """Lazily, as most drafts are never reached. Of those with the same plan or reply, only the best."""
        seen: set[str] = set()
        for row in self._judges[order.kind].score(drafts).argsort(descending=True).tolist():
            draft = drafts.texts[row]
            parts = {reply_in(draft), plan_in(draft)} - {""}
            if seen.isdisjoint(parts) and self.drafter.is_fit(order, draft):
                seen |= parts
                yield draft
