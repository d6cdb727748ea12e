"""Reads a stretch of conversation: how likely it is that people laughed at each message, and how serious it all is."""

import zlib
from collections.abc import Sequence

import torch
from torch import Tensor

from deadpan.inference import weightfile
from deadpan.inference.bcsi import QUESTIONS, Bcsi
from deadpan.inference.cues import cues
from deadpan.inference.merging import Merging
from deadpan.inference.messages import MessageEncoder
from deadpan.inference.runtime import Runtime
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import Line, Reading

STAMP_BYTES = 4
GRAVE, SOLEMN = QUESTIONS.index("grave"), QUESTIONS.index("solemn")


def gists(states: Sequence[Tensor]) -> Tensor:
    return torch.stack([message.mean(0) for message in states])


class HumourReader:
    def __init__(self, settings: ModelSettings, runtime: Runtime) -> None:
        path = settings.weights_file("humour")
        tensors, _ = weightfile.load(path, settings.dialogue)
        self._encoder = MessageEncoder(settings.dialogue, runtime, Merging(tensors, runtime))
        self._bcsi = Bcsi(self._encoder.width).eval().to(runtime.device)
        self._bcsi.load_state_dict({name: tensors[f"bcsi.{name}"] for name in self._bcsi.state_dict()})
        self._cues, self._gist, self._bias = (tensors[name] for name in ("cues", "gist", "bias"))
        self._version, self._device = zlib.crc32(path.read_bytes()), runtime.device

    @torch.inference_mode()
    def read(self, lines: Sequence[Line]) -> list[Reading]:
        if not lines:
            return []
        known = {line.text: line.encoding for line in lines if self._is_current(line)}
        if new := list(dict.fromkeys(line.text for line in lines if line.text not in known)):
            known |= zip(new, self._encode(new), strict=True)
        joined = bytearray().join(known[line.text][STAMP_BYTES:] for line in lines)
        encodings = torch.frombuffer(joined, dtype=torch.half).view(len(lines), -1).float()
        logits = self._bcsi(encodings[:, :-1].to(self._device), [[line.speaker for line in lines]]).cpu()
        funniness = cues(lines, logits) @ self._cues + encodings[:, -1]
        figures = torch.stack([funniness, logits[:, GRAVE].sigmoid(), logits[:, SOLEMN].sigmoid()], 1).tolist()
        return [Reading(a, b, c, known[line.text]) for line, (a, b, c) in zip(lines, figures, strict=True)]

    def _encode(self, texts: Sequence[str]) -> list[bytes]:
        """BCSI's encoding of each, and what its gist adds to the score."""
        states = self._encoder.states(texts)
        rows = torch.cat([self._bcsi.encode(states).cpu(), (gists(states).cpu() @ self._gist + self._bias)[:, None]], 1)
        return [
            self._stamp(text, body) + body for text, body in zip(texts, map(bytes, rows.half().numpy()), strict=True)
        ]

    def _stamp(self, text: str, body: bytes) -> bytes:
        """Ties an encoding to its text and to these weights."""
        return zlib.crc32(text.encode() + body, self._version).to_bytes(STAMP_BYTES)

    def _is_current(self, line: Line) -> bool:
        return line.encoding.startswith(self._stamp(line.text, line.encoding[STAMP_BYTES:]))
