"""Picture embeddings, cached between runs, and the photos that no recipe may learn from."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from tqdm import tqdm

from deadpan.inference.embedder import Embedder
from deadpan.inference.pictures import decode
from deadpan.training.recipe import Run

SAME_PICTURE = 0.92


def listed_photos(run: Run, split: str) -> list[Path]:
    return [run.dataset(name) for name in run.dataset(f"photos/{split}.txt").read_text().split()][: run.limit]


def embed_photos(run: Run, paths: Sequence[Path]) -> Tensor:
    def compute() -> Tensor:
        embedder = Embedder(run.models.embedder, run.runtime)
        return torch.stack([embedder.embed(decode(path.read_bytes())) for path in tqdm(paths, "Photos", disable=None)])

    return run.cached("photos", (run.models.embedder, [path.parts[-3:] for path in paths]), compute)


def are_free_to_train_on(run: Run, embeddings: Tensor) -> Tensor:
    """False for the development and test photos, and for copies of them under other names."""
    held_out = embed_photos(run, listed_photos(run, "dev") + listed_photos(run, "test"))
    return (embeddings @ held_out.T).amax(1) < SAME_PICTURE
