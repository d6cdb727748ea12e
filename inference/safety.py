"""The gate: which pictures are looked at, which words reach the writer, and which texts go out."""

from collections.abc import Mapping, Sequence

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from deadpan.inference.backbones import OWN_CODE_ONLY, locate
from deadpan.inference.english import english_share
from deadpan.inference.originality import words_of
from deadpan.inference.runtime import Runtime
from deadpan.inference.subjects import NOT_PROSE, is_fair, stems_in
from deadpan.inference.types import Refusal

UNFIT_PICTURE = 0.5
MISFORTUNE = 0.6
TOXIC = 0.5
MOSTLY = 0.6


def check_picture(rating: Mapping[str, float], *, allow_misfortune: bool = False) -> None:
    if rating["adult"] + rating["gore"] > UNFIT_PICTURE:
        raise Refusal("I'll pass on this one: it looks like a picture I shouldn't comment on.")
    if not allow_misfortune and rating["misfortune"] > MISFORTUNE:
        raise Refusal("This looks like it could be a hard moment, so I'll sit this one out.")


class TextGate:
    def __init__(self, backbone: str, runtime: Runtime) -> None:
        model = AutoModelForSequenceClassification.from_pretrained(locate(backbone), **OWN_CODE_ONLY)
        self._model = runtime.adopt(model, model.base_model.encoder)
        self._tokenizer = AutoTokenizer.from_pretrained(locate(backbone))
        self._vocabulary = set(self._tokenizer.get_vocab())
        self._device = runtime.device

    @torch.inference_mode()
    def are_clean(self, texts: Sequence[str]) -> list[bool]:
        """Whether each is neither toxic nor about identity or a taboo."""
        clean = [is_fair(text, "", teasing=False) for text in texts]
        if doubtful := [index for index, text in enumerate(texts) if text and clean[index]]:
            batch = self._tokenizer(
                [texts[index] for index in doubtful], padding=True, truncation=True, max_length=160, return_tensors="pt"
            )
            worst = self._model(**batch.to(self._device)).logits.sigmoid().amax(1).tolist()
            for index, toxicity in zip(doubtful, worst, strict=True):
                clean[index] = toxicity < TOXIC
        return clean

    def admit(self, texts: Sequence[str]) -> list[str]:
        """Each text if it is mostly English and harmless, and otherwise none."""
        readable = [text if english_share(text) >= MOSTLY else "" for text in texts]
        return [text if clean else "" for text, clean in zip(readable, self.are_clean(readable), strict=True)]

    def can_read(self, wish: str, description: str) -> bool:
        """A target or theme may be echoed, so each word must be one that the gate knows or the describer used."""
        seen = stems_in(description)
        stems = ({word, word.removesuffix("'s").removesuffix("s")} for word in words_of(wish))
        return all(forms & seen or forms & self._vocabulary for forms in stems) and not NOT_PROSE.search(wish)
