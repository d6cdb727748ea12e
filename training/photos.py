"""Pictures' embeddings and descriptions, cached between runs, and the photos that no recipe may learn from."""

import functools
import json
from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path

import torch
from torch import Tensor
from tqdm import tqdm

from deadpan.inference.embedder import Embedder
from deadpan.inference.eyes import Eyes, Look
from deadpan.inference.pictures import decode
from deadpan.inference.prompts import Scene
from deadpan.training.recipe import Run

SAME_PICTURE = 0.92
CHUNK = 256
DESCRIBED_TOGETHER = 8


def listed_photos(run: Run, split: str) -> list[Path]:
    return [run.dataset(name) for name in run.dataset(f"photos/{split}.txt").read_text().split()][: run.limit]


def embed_regions(run: Run, paths: Sequence[Path]) -> Tensor:
    embedder = functools.cache(lambda: Embedder(run.models.embedder, run.runtime))

    def compute(chunk: Sequence[Path]) -> Tensor:
        pairs = (chunk[at : at + 2] for at in range(0, len(chunk), 2))
        return torch.cat([embedder().survey([decode(path.read_bytes()) for path in pair]) for pair in pairs])

    def cached(chunk: Sequence[Path]) -> Tensor:
        return run.cached("regions", (run.models.embedder, [p.parts[-3:] for p in chunk]), lambda: compute(chunk))

    starts = tqdm(range(0, len(paths), CHUNK), "Photos", disable=None)
    return torch.cat([cached(paths[start : start + CHUNK]) for start in starts])


def embed_photos(run: Run, paths: Sequence[Path]) -> Tensor:
    return embed_regions(run, paths)[:, 0]


def describe_photos(run: Run, paths: Sequence[Path]) -> list[Scene]:
    """As the bot's own eyes see them."""
    cache = run.scratch("scenes", (run.models.describer, [path.parts[-3:] for path in paths])).with_suffix(".json")
    if not cache.exists():
        eyes, scenes = Eyes(run.models, run.runtime), []
        for start in tqdm(range(0, len(paths), DESCRIBED_TOGETHER), "Descriptions", disable=None):
            looks = eyes.look([path.read_bytes() for path in paths[start : start + DESCRIBED_TOGETHER]])
            scenes += eyes.scenes([look for look in looks if isinstance(look, Look)])
        cache.write_text(json.dumps([astuple(scene) for scene in scenes]))
    return [Scene(*fields) for fields in json.loads(cache.read_text())]


def are_free_to_train_on(run: Run, embeddings: Tensor) -> Tensor:
    """False for the development and test photos, and for copies of them under other names."""
    held_out = embed_photos(run, listed_photos(run, "dev") + listed_photos(run, "test"))
    return (embeddings @ held_out.T).amax(1) < SAME_PICTURE
