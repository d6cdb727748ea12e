"""Requests and answers as JSON, for a service on another machine. Bytes travel as base64."""

from typing import Any

from pydantic import ConfigDict, create_model

from deadpan.inference.types import HumourRequest, PoemRequest, Reading, Request, RoastRequest, TagsRequest

PATHS = {RoastRequest: "roast", PoemRequest: "poem", TagsRequest: "tags", HumourRequest: "humour"}
_CONFIG = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", extra="forbid")
_ENVELOPES: dict[str, Any] = {
    path: create_model(path, __config__=_CONFIG, request=(kind, ...), background=(bool, False))
    for kind, path in PATHS.items()
}
Answered: Any = create_model("Answered", __config__=_CONFIG, answer=(list[str] | list[Reading], ...))


def encode(request: Request, background: bool) -> str:
    return str(_ENVELOPES[PATHS[type(request)]](request=request, background=background).model_dump_json())


def decode(path: str, body: bytes) -> tuple[Request, bool]:
    envelope = _ENVELOPES[path].model_validate_json(body)
    return envelope.request, envelope.background
