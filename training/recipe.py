"""What every recipe is given."""

import csv
import functools
import json
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors.torch import load_file
from torch import Tensor

from deadpan.inference.runtime import Runtime
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import SetupError
from deadpan.inference.weightfile import write_atomically

CORPUS = Path(__file__).parent / "corpus"


@dataclass(frozen=True)
class Run:
    models: ModelSettings
    runtime: Runtime
    out: Path
    sentences: str
    bart: str
    """Like `sentences`, a backbone that only training uses."""
    data: Path | None = None
    limit: int | None = None
    """A rehearsal uses only this many examples of each source."""

    def output(self, name: str) -> Path:
        return self.out / f"{name}.safetensors"

    def made_by(self, recipe: str, name: str = "") -> Path:
        if not (path := self.output(name or recipe)).exists():
            raise SetupError(f"Run `deadpan-train {recipe}` first, with the same --out folder.")
        return path

    def scratch(self, name: str, inputs: object) -> Path:
        """A file for a checkpoint or features, named after its inputs so that a change starts afresh."""
        (self.out / "scratch").mkdir(parents=True, exist_ok=True)
        return self.out / "scratch" / f"{name}-{zlib.crc32(repr(inputs).encode()):08x}.safetensors"

    def cached(self, name: str, inputs: object, compute: Callable[[], Tensor]) -> Tensor:
        path = self.scratch(name, inputs)
        if not path.exists():
            write_atomically(path, {name: compute().contiguous()})
        return load_file(path)[name]

    def dataset(self, relative: str) -> Path:
        if self.data is None or not (self.data / relative).exists():
            raise SetupError(f"This recipe needs {relative} under the folder given with --data.")
        return self.data / relative


@functools.cache
def _checksum(path: Path, _changed_at: int) -> int:
    return zlib.crc32(path.read_bytes())


def checksum(path: Path) -> int:
    return _checksum(path, path.stat().st_mtime_ns)


def read_json_lines(*paths: Path) -> list[Any]:
    return [json.loads(line) for path in paths for line in path.read_bytes().splitlines() if line.strip()]


def read_table(path: Path, delimiter: str = ",", encoding: str = "utf-8") -> list[dict[str, str]]:
    with path.open(encoding=encoding, newline="") as file:
        return list(
            csv.DictReader(file, delimiter=delimiter, quoting=csv.QUOTE_MINIMAL if delimiter == "," else csv.QUOTE_NONE)
        )
