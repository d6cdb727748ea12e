"""Has the writer draft replies, and says which are fit to send."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor

from deadpan.inference import weightfile
from deadpan.inference.contest import Prompt, Sampling
from deadpan.inference.english import unknown_words
from deadpan.inference.forms import FormGuide, keeps_form
from deadpan.inference.merging import Merging
from deadpan.inference.notebook import Notebook
from deadpan.inference.originality import fingerprints, words_of
from deadpan.inference.prompts import LEAD_END, PLAN_END, PLAN_START, Scene, poem_cue, roast_cue
from deadpan.inference.runtime import Runtime
from deadpan.inference.subjects import NOT_PROSE, is_fair, is_fair_target
from deadpan.inference.types import Form, Heat
from deadpan.inference.writer import Drafts, Score, Writer

SAMPLING = {
    "roast": Sampling(
        count=1, max_tokens=44, temperature=0.75, min_p=0.1, cooling=0.55, stragglers=0.15, heats=(12, 14, 16, 20)
    ),
    "poem": Sampling(
        count=1, max_tokens=64, temperature=0.75, min_p=0.1, cooling=0.65, stragglers=0.15, heats=(14, 18, 22, 28, 34)
    ),
}
ECHO_LENGTH = 5
FROM_NOTEBOOK = 0.5  # The other drafts plan for themselves, and so can answer what is unusual in the picture.


@dataclass(frozen=True)
class Order:
    """A request, once the gate has vetted its words. It is for a roast unless it has a form."""

    scene: Scene
    seed: int
    heat: Heat = "dry"
    form: Form | None = None
    wish: str = ""
    """The target or the theme."""

    @property
    def kind(self) -> str:
        return "poem" if self.form else "roast"

    @property
    def cue(self) -> str:
        return poem_cue(self.form, self.wish) if self.form else roast_cue(self.heat, self.wish)

    @property
    def prompt(self) -> str:
        return self.scene.prompt() + self.cue


def reply_in(draft: str) -> str:
    return draft.partition(LEAD_END)[2].strip()


def plan_in(draft: str) -> str:
    return draft.partition(PLAN_END)[0].rpartition(PLAN_START)[2]


class Drafter:
    def __init__(self, backbone: str, adapter_file: Path, runtime: Runtime) -> None:
        adapter, _ = weightfile.load(adapter_file, backbone)
        self.writer = writer = Writer(backbone, runtime, Merging(adapter, runtime))
        self._notebook = Notebook()
        self._corpus = set(adapter["corpus"].tolist())
        self._guide = FormGuide(writer.tokenizer, writer.end, len(writer.decoder.embeddings), runtime.device)

    def draft(
        self,
        orders: Sequence[Order],
        count: int,
        from_notebook: float = FROM_NOTEBOOK,
        scores: Mapping[str, Score] | None = None,
    ) -> list[Drafts]:
        """The orders of each kind are written together. With a score for each kind, poor drafts are left unfinished."""
        written: dict[Order, Drafts] = {}
        for kind, sampling in SAMPLING.items():
            if alike := [order for order in orders if order.kind == kind]:
                prompts = [self._prompt(order, round(from_notebook * count)) for order in alike]
                promises = [functools.partial(self._promise, scores[kind], order) for order in alike] if scores else []
                written |= zip(alike, self.writer.write(prompts, replace(sampling, count=count), promises), strict=True)
        return [written[order] for order in orders]

    def _promise(self, score: Score, order: Order, beginnings: Drafts) -> Tensor:
        hopeless = [self._breaks_a_rule(order, text, whole=False) for text in beginnings.texts]
        return score(beginnings).masked_fill(torch.tensor(hopeless), -torch.inf)

    def _prompt(self, order: Order, planned: int) -> Prompt:
        steer = functools.partial(self._guide.steer, order.form) if order.form and order.form != "free" else None
        return self.writer.prompt(order.prompt, order.seed, steer, self._openings(order)[:planned])

    def _openings(self, order: Order) -> list[str]:
        """What follows the cue, up to the end of the lead."""
        if order.form and order.wish:
            return []  # A filed idea would ignore the theme.
        scene, names_target = order.scene.description, not (order.form or order.wish)
        plans = self._notebook.draw(order.kind, order.wish or scene, order.seed)
        leads = [f" {target}{PLAN_START}{idea}" if names_target else idea for target, idea in plans]
        return [lead + PLAN_END for lead in leads if is_fair(lead, scene, teasing=not order.form)]

    def is_fit(self, order: Order, draft: str) -> bool:
        reply = reply_in(draft)
        return (
            (keeps_form(reply, order.form) if order.form else "\n" not in reply)
            and len(words_of(reply)) >= 4
            and unknown_words(reply) <= set(words_of(order.prompt))
            and not self._breaks_a_rule(order, draft, whole=True)
        )

    def _breaks_a_rule(self, order: Order, draft: str, whole: bool) -> bool:
        """The faults that no further words can mend."""
        scene, reply = order.scene, reply_in(draft)
        # Words that merely come back out would let a post dictate the reply.
        given = (fingerprints(text, ECHO_LENGTH) for text in (scene.post, scene.printed_words, order.wish))
        return not (
            (order.form or is_fair_target(order.wish or draft.partition(PLAN_START)[0]))
            and not NOT_PROSE.search(reply)
            and self._corpus.isdisjoint(fingerprints(reply, whole=whole))
            and all(map(fingerprints(reply, ECHO_LENGTH, whole=whole).isdisjoint, given))
            # The lead is checked too: it says in plain words what the irony means.
            and is_fair(draft, scene.description, teasing=not order.form)
        )
