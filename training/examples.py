"""The model-written corpus, grouped by scene so that a scene's examples share one prompt."""

import zlib
from dataclasses import dataclass
from pathlib import Path

from deadpan.inference.prompts import Scene, aimed_at, poem_cue, roast_cue
from deadpan.training.recipe import CORPUS, read_json_lines


@dataclass(frozen=True)
class Example:
    cue: str
    aim: str
    text: str

    @property
    def continuation(self) -> str:
        return f"{self.aim} {self.text}" if self.aim else self.text


def is_held_out(scene: Scene) -> bool:
    return zlib.crc32(scene.description.encode()) % 50 == 0


def load_rounds() -> list[dict[Scene, list[Example]]]:
    """Each round is trained on in turn, so a new one continues from the last one's checkpoint."""
    return [load_examples(folder) for folder in sorted(CORPUS.glob("round-*"))]


def load_examples(folder: Path) -> dict[Scene, list[Example]]:
    described = {row["id"]: row for row in read_json_lines(CORPUS / "scenes.jsonl")}
    examples: dict[Scene, list[Example]] = {}
    for row in read_json_lines(*sorted(folder.glob("roasts/*.jsonl")), *sorted(folder.glob("poems/*.jsonl"))):
        row = described.get(row["id"], {}) | row
        scene = Scene(row["scene"], row.get("words", ""), row.get("post", ""))
        examples.setdefault(scene, []).extend(
            [Example(roast_cue(heat), aimed_at(target), text) for heat, target, text in row.get("roasts", [])]
            + [Example(poem_cue(form, theme), "", text) for form, theme, text in row.get("poems", [])]
        )
    return {scene: found for scene, found in examples.items() if found}
