"""Finds pretrained models on disk, downloading them the first time."""

import contextlib
import functools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import transformers
from huggingface_hub import snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError
from safetensors import safe_open
from tokenizers import Tokenizer
from torch import Tensor

from deadpan.inference.types import SetupError

NEEDED_FILES = ["*.json", "model*.safetensors", "vocab.txt"]
# Left alone, transformers downloads compiled kernels and runs them.
OWN_CODE_ONLY: dict[str, Any] = {"use_kernels": False}


def quieten_transformers() -> None:
    """For entry points only. Downloads keep their progress bars; loading loses its bars and reports."""
    transformers.logging.set_verbosity_error()
    transformers.logging.set_tqdm_hook(lambda make, args, options: make(*args, **options | {"disable": True}))


@functools.cache
def locate(name: str) -> Path:
    """Return the folder of a Hugging Face model id or a local path. A complete copy needs no network."""
    if Path(name).is_dir():
        return Path(name)
    fetch = functools.partial(snapshot_download, name, allow_patterns=NEEDED_FILES, ignore_patterns=["*/*"])
    with contextlib.suppress(LocalEntryNotFoundError, ValueError):  # Absent, or an interrupted download.
        return Path(str(fetch(local_files_only=True)))
    try:
        return Path(str(fetch()))
    except (OSError, ValueError) as error:
        raise SetupError(f"Could not download the model {name}: {str(error).splitlines()[0]}") from error


def load_tokenizer(name: str) -> Tokenizer:
    return Tokenizer.from_file(str(locate(name) / "tokenizer.json"))


class Checkpoint(Mapping[str, Tensor]):
    """A backbone's tensors, read one at a time so that the unquantised model is never in memory as a whole."""

    def __init__(self, name: str) -> None:
        self._files = {
            key: path
            for path in locate(name).glob("model*.safetensors")
            for key in safe_open(path, "pt").keys()  # noqa: SIM118
        }

    def __getitem__(self, key: str) -> Tensor:
        with safe_open(self._files[key], "pt") as file:
            tensor: Tensor = file.get_tensor(key)
        return tensor

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)

    def under(self, prefix: str) -> dict[str, Tensor]:
        return {key.removeprefix(prefix): self[key] for key in self if key.startswith(prefix)}
