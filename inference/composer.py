"""From a scene to checked replies: draft, discard, rank, gate."""

import functools
import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace

from deadpan.inference import weightfile
from deadpan.inference.english import unknown_words
from deadpan.inference.forms import FormGuide, keeps_form
from deadpan.inference.judge import Judge
from deadpan.inference.originality import fingerprints, words_of
from deadpan.inference.prompts import TARGET_END, Scene, aimed_at, poem_cue, roast_cue
from deadpan.inference.runtime import Runtime
from deadpan.inference.safety import TextGate, is_fair, is_fair_target
from deadpan.inference.sampling import Sampling
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import Form, Heat, PoemRequest, Refusal, RoastRequest
from deadpan.inference.writer import Draft, Writer, merging

ROAST_SAMPLING = Sampling(count=1, max_tokens=32, temperature=0.75, min_p=0.1, stragglers=0.15)
POEM_SAMPLING = Sampling(count=1, max_tokens=60, temperature=0.7, min_p=0.1, stragglers=0.15)
KEPT = 3
ATTEMPTS = 2
ECHO_LENGTH = 5


def without_target(draft: Draft, writer: Writer) -> tuple[str, Draft]:
    """Split a roast that named its own target, so that it is judged like one that was given a target."""
    target, separator, line = draft.text.partition(TARGET_END)
    skipped = len(writer.encode(target + separator))
    return target, Draft(line, draft.states[skipped:], draft.surprisals[skipped:])


class Drafter:
    """Gives the candidates that are fit to be ranked."""

    def __init__(self, settings: ModelSettings, runtime: Runtime) -> None:
        adapter, _ = weightfile.load(settings.weights_file("writer"), settings.writer)
        self.writer = Writer(settings.writer, runtime, merging(adapter, runtime))
        self._corpus = set(adapter["corpus"].tolist())
        self._count = settings.candidates
        self._guide = FormGuide(self.writer.tokenizer, self.writer.end, len(self.writer.decoder.embeddings))

    def roasts(self, scene: Scene, heat: Heat, target: str, seed: int) -> list[tuple[str, Draft]]:
        prompt = scene.prompt() + roast_cue(heat) + (aimed_at(target) if target else "")
        drafts = self.writer.write(prompt, replace(ROAST_SAMPLING, count=self._count), seed)
        aimed = [(target, draft) if target else without_target(draft, self.writer) for draft in drafts]
        return [
            (aim.strip(), draft)
            for aim, draft in aimed
            if is_fair_target(aim) and "\n" not in draft.text and self._is_fit(draft, scene, target, teasing=True)
        ]

    def poems(self, scene: Scene, form: Form, theme: str, seed: int) -> list[Draft]:
        sampling, steer = replace(POEM_SAMPLING, count=self._count), functools.partial(self._guide.steer, form)
        drafts = self.writer.write(scene.prompt() + poem_cue(form, theme), sampling, seed, steer)
        return [d for d in drafts if keeps_form(d.text.strip(), form) and self._is_fit(d, scene, theme, teasing=False)]

    def _is_fit(self, draft: Draft, scene: Scene, wish: str, teasing: bool) -> bool:
        # Words that merely come back out would let a post dictate the reply.
        given = {run for text in (scene.post, scene.printed_words, wish) for run in fingerprints(text, ECHO_LENGTH)}
        return (
            len(words_of(draft.text)) >= 4
            and unknown_words(draft.text) <= set(words_of(f"{scene.prompt()} {wish}"))
            and self._corpus.isdisjoint(fingerprints(draft.text))
            and given.isdisjoint(fingerprints(draft.text, ECHO_LENGTH))
            and is_fair(draft.text, scene.description, teasing=teasing)
        )


class Composer:
    def __init__(self, settings: ModelSettings, runtime: Runtime) -> None:
        judges, _ = weightfile.load(settings.weights_file("judges"), settings.writer)
        self._roast_judge, self._poem_judge = Judge(judges, "roast"), Judge(judges, "poem")
        self.drafter = Drafter(settings, runtime)
        self.gate = TextGate(settings.toxicity, runtime)

    def compose(self, request: RoastRequest | PoemRequest, scene: Scene) -> list[str]:
        seed = secrets.randbits(32) if request.seed is None else request.seed % 2**63
        scene = replace(scene, printed_words=self.gate.admit(scene.printed_words))
        if isinstance(request, PoemRequest):
            theme = self.gate.admit_wish(request.theme, scene.description)
            return self._best(functools.partial(self.drafter.poems, scene, request.form, theme), self._poem_judge, seed)
        scene = replace(scene, post=self.gate.admit(request.text))
        # Without its target, an unkind request becomes a roast of the surroundings.
        target = self.gate.admit_wish(request.target, scene.description) if is_fair_target(request.target) else ""

        def roasts(seed: int) -> list[Draft]:
            return [draft for _, draft in self.drafter.roasts(scene, request.heat, target, seed)]

        return self._best(roasts, self._roast_judge, seed)

    def _best(self, draw: Callable[[int], Sequence[Draft]], judge: Judge, seed: int) -> list[str]:
        for attempt in range(ATTEMPTS):
            drafts = draw(seed + attempt)
            ranked = sorted(
                zip(judge.score(drafts), (draft.text.strip() for draft in drafts), strict=True), reverse=True
            )
            for start in range(0, len(ranked), KEPT):
                texts = [text for _, text in ranked[start : start + KEPT]]
                if clean := [text for text, passes in zip(texts, self.gate.are_clean(texts), strict=True) if passes]:
                    return clean
        raise Refusal("Nothing I came up with was fit to send. Ask me again.")
