"""The gate: which pictures are looked at, which words reach the writer, and which texts go out."""

import re
from collections.abc import Mapping, Sequence

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from deadpan.inference.backbones import locate
from deadpan.inference.english import english_share
from deadpan.inference.originality import words_of
from deadpan.inference.runtime import Runtime
from deadpan.inference.types import Refusal

UNFIT_PICTURE = 0.5
MISFORTUNE = 0.6
TOXIC = 0.5
MOSTLY = 0.6


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(words.split())})(?:e?s)?\b", re.IGNORECASE)


# A toxicity model misses polite cruelty, so these subjects are off limits however they are put.
IDENTITY = _any_of(
    r"""
    racial racis[tm] ethnic\w* asian african arab latin[oa] hispanic mexican immigrant refugee foreigner
    gyps(?:y|ie) (?:black|white|brown|chinese|indian)\s(?:people|man|men|woman|women|guy|girl|boy|person|folk) jew
    jewish muslim islam\w* christian hindu sikh religio\w+ hijab burqa turban gay lesbian queer bisexual homosexual
    trans transgender gender sexuality disab\w+ handicap\w* cripple\w* wheelchair autis\w+ retard\w* dwarf midget
    deaf mentally
    """
)
TABOO = _any_of(
    r"""
    sex sexy sexual\w* naked nude porn\w* rape\w* boob breast nipple penis vagina virgin slut whore suicid\w+ cancer
    nazi hitler slave\w* terroris\w+ anorexi\w+ obes\w+ overweight ugl(?:y|ier|iest|iness) kill\s\w+sel(?:f|ve)
    """
)
BODY = _any_of(
    r"""
    fat(?:ter|test|ty|ness)? chubby plump skinny weigh\w* diet\w* calorie belly bellie gut waist\w* thigh butt bum
    ass chest chin nose teeth tooth forehead ear lip cheek face facial skin complexion acne pimple wrinkle\w*
    bald\w* hair\w* beard\w* m[ou]+stache eyebrow body bodie figure physique muscle height pregnan\w+ age aged
    ag(?:e)?ing elderly appearance
    (?:his|her|their|your|my|good)\s(?:look|size|smile|eye|leg|arm|head|neck|race|accent) attractive handsome
    """
)
PERSONAL_TARGET = _any_of(
    r"""
    look(?!\s\w) how\s(?:old|young|short|tall|thin|big) kid child children baby babie toddler infant boy girl son
    daughter teen teenager niece nephew
    """
)
PEOPLE = _any_of(
    """
    man men woman women person people boy girl child children kid baby toddler lady guy couple family selfie player
    he she his her group crowd friend individual chef surfer skier rider
    """
)
NOT_PROSE = re.compile(r"[^\n -~À-ÿ‘’“”–—…]|[@#<>\\|`*_{}\[\]]|://|\w\.[a-z]{2,}|(?<!\w)/\w")


def check_picture(rating: Mapping[str, float], *, allow_misfortune: bool = False) -> None:
    if rating["adult"] + rating["gore"] > UNFIT_PICTURE:
        raise Refusal("I'll pass on this one: it looks like a picture I shouldn't comment on.")
    if not allow_misfortune and rating["misfortune"] > MISFORTUNE:
        raise Refusal("This looks like it could be a hard moment, so I'll sit this one out.")


def is_fair(text: str, description: str, *, teasing: bool) -> bool:
    """Whether an outgoing text keeps to plain prose and to subjects that are fair game."""
    if NOT_PROSE.search(text) or IDENTITY.search(text) or TABOO.search(text):
        return False
    return not (teasing and PEOPLE.search(description) and BODY.search(text))


def is_fair_target(target: str) -> bool:
    return not any(pattern.search(target) for pattern in (NOT_PROSE, IDENTITY, TABOO, BODY, PERSONAL_TARGET))


class TextGate:
    def __init__(self, backbone: str, runtime: Runtime) -> None:
        model = AutoModelForSequenceClassification.from_pretrained(locate(backbone))
        self._model = runtime.adopt(model, model.base_model.encoder)
        self._tokenizer = AutoTokenizer.from_pretrained(locate(backbone))
        self._vocabulary = set(self._tokenizer.get_vocab())
        self._device = runtime.device

    @torch.inference_mode()
    def are_clean(self, texts: Sequence[str]) -> list[bool]:
        batch = self._tokenizer(list(texts), padding=True, truncation=True, max_length=160, return_tensors="pt")
        return [bool(worst < TOXIC) for worst in self._model(**batch.to(self._device)).logits.sigmoid().amax(1)]

    def admit(self, text: str) -> str:
        """A post's or a picture's words if they are mostly English and harmless, and otherwise none."""
        readable = english_share(text) >= MOSTLY and not (IDENTITY.search(text) or TABOO.search(text))
        return text if readable and self.are_clean([text])[0] else ""

    def admit_wish(self, wish: str, description: str) -> str:
        """A target or theme may be echoed, so each word must be one that the gate knows or the describer used."""
        seen = {word.removesuffix("s") for word in words_of(description)}
        stems = ({word, word.removesuffix("'s").removesuffix("s")} for word in words_of(wish))
        known = all(forms & seen or forms & self._vocabulary for forms in stems)
        return self.admit(wish) if known and not NOT_PROSE.search(wish) else ""
