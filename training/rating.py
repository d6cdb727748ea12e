"""The picture rating's recipe: it embeds the phrases, and learns nothing else."""

import tomllib

from deadpan.inference import weightfile
from deadpan.inference.phrases import embed_phrases
from deadpan.training.recipe import CORPUS, Run


def train(run: Run) -> dict[str, float]:
    groups = tomllib.loads((CORPUS / "picture-kinds.toml").read_text("utf-8"))
    phrases = {phrase: kind for kind, group in groups.items() for phrase in group[: run.limit]}
    vectors = embed_phrases(list(phrases), run.models.embedder, run.runtime)
    weightfile.save(run.output("rating"), {"phrases": vectors}, run.models.embedder, kinds=list(phrases.values()))
    return {"phrases": len(phrases)}
