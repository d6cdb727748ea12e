"""What the inference service takes and gives. Imports no torch, so a host bot's process stays light."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol, get_args

Heat = Literal["gentle", "dry", "spicy"]
Form = Literal["free", "haiku", "rhyme"]
Feature = Literal["write", "tags", "humour"]
FEATURES: tuple[Feature, ...] = get_args(Feature)
HEATS: tuple[Heat, ...] = get_args(Heat)
FORMS: tuple[Form, ...] = get_args(Form)

MAX_PICTURE_BYTES = 20_000_000  # The most that Telegram lets a bot download.
MAX_OWN_TAGS = 50
MAX_PICTURE_PIXELS = 110_000_000
TOO_MANY_BYTES = f"That picture is over {MAX_PICTURE_BYTES // 1_000_000} MB, which is my limit."


class Refusal(Exception):
    """An expected reason for giving no answer. Its text is fit for a chat."""


class SetupError(Exception):
    """A mistake that the operator must fix. Its text names the cause."""


@dataclass(frozen=True)
class RoastRequest:
    picture: bytes
    text: str = ""
    target: str = ""
    heat: Heat = "dry"
    seed: int | None = None
    lane: int = 0


@dataclass(frozen=True)
class PoemRequest:
    picture: bytes
    form: Form = "free"
    theme: str = ""
    seed: int | None = None
    lane: int = 0


@dataclass(frozen=True)
class TagsRequest:
    pictures: Sequence[bytes]
    text: str = ""
    count: int = 5
    own: Sequence[str] = ()
    """The chat's own tags, without their `#`."""
    lane: int = 0


@dataclass(frozen=True)
class Line:
    speaker: int
    """Tells the speakers apart, and says nothing else about them."""
    text: str
    encoding: bytes = b""
    """From an earlier reading of the same text, which spares encoding it again."""


@dataclass(frozen=True)
class HumourRequest:
    lines: Sequence[Line]
    """A stretch of conversation, with each laugh after what it answers."""
    lane: int = 0


@dataclass(frozen=True)
class Reading:
    funniness: float
    """Log-odds that people laughed at it, from its words and the replies."""
    gravity: float
    """Probability that it is grief, bad news, anger or a call for help."""
    solemnity: float
    """Probability that the talk around it is serious."""
    encoding: bytes = b""


Request = RoastRequest | PoemRequest | TagsRequest | HumourRequest
"""Requests with the same `lane` come from one chat. Lanes take turns."""
Answer = list[str] | list[Reading] | Refusal


def feature_of(request: Request) -> Feature:
    if isinstance(request, HumourRequest):
        return "humour"
    return "tags" if isinstance(request, TagsRequest) else "write"


def pictures_of(request: Request) -> Sequence[bytes]:
    if isinstance(request, HumourRequest):
        return ()
    return request.pictures if isinstance(request, TagsRequest) else [request.picture]


class Inference(Protocol):
    """Every method raises Refusal when it has no answer. Background work yields to commands and is shed first."""

    async def write(self, request: RoastRequest | PoemRequest) -> list[str]:
        """Return one or more texts that passed the safety gate, best first."""

    async def tags(self, request: TagsRequest, *, background: bool = False) -> list[str]:
        """Return hashtags with their `#`, best first; perhaps none."""

    async def humour(self, request: HumourRequest, *, background: bool = False) -> list[Reading]:
        """Return a reading for each line, in order."""


class RunningInference(Inference, Protocol):
    async def start(self) -> None:
        """Become ready to answer, or raise SetupError. Does nothing the second time."""

    async def close(self) -> None:
        """Decline everything that is waiting or under way, and let go of the models."""
