"""What a browser may send."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter

from deadpan.adapters.page.people import PERSONAS
from deadpan.bot.events import Person

MAX_TEXT_LENGTH = 2000
MAX_ACTION_BYTES = 32_000
REACTIONS = ("😂", "💀", "❤️", "👍", "😐")


def _known_persona(persona: str) -> str:
    if persona not in PERSONAS:
        raise ValueError("no such persona")
    return persona


def _offered_reaction(emoji: str) -> str:
    if emoji not in REACTIONS:
        raise ValueError("no such reaction")
    return emoji


class Signed(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    persona: Annotated[str, AfterValidator(_known_persona)]

    @property
    def person(self) -> Person:
        return PERSONAS[self.persona]


class Post(Signed):
    text: str = Field(default="", max_length=MAX_TEXT_LENGTH, repr=False)
    reply_to: str | None = Field(default=None, max_length=64)
    picture: str | None = None
    """Narrows a command to one picture of the album that it replies to."""


class Edit(Signed):
    type: Literal["edit"]
    entry: str
    text: str = Field(max_length=MAX_TEXT_LENGTH, repr=False)


class Delete(Signed):
    type: Literal["delete"]
    entry: str


class React(Signed):
    type: Literal["react"]
    entry: str
    emoji: Annotated[str, AfterValidator(_offered_reaction)]
    added: bool


class PressButton(Signed):
    type: Literal["press"]
    entry: str
    action: str


Action = Edit | Delete | React | PressButton
ACTION: TypeAdapter[Action] = TypeAdapter(Annotated[Action, Field(discriminator="type")])
