"""Backbones of full size with random weights, for timing on a machine that cannot download the real ones.

A random model never finishes a sentence. So each language model's output layer is wired to follow a script of
ordinary length, with a choice of words, and every later check has real English to work on.
"""

import itertools
import shutil
from pathlib import Path
from typing import Any

import torch
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoModelForSequenceClassification,
)

from deadpan.inference.backbones import load_tokenizer
from deadpan.inference.rating import Rater
from deadpan.inference.settings import ModelSettings

# Each word is one token, and appears once. The first is the prompt's last.
DESCRIPTION = (
    "ĠA Ġlarge Ġgrey Ġcat Ġis Ġlying Ġon Ġa Ġsoft Ġblue Ġbed Ġin Ġthe Ġcorner Ġof Ġone Ġbright Ġroom , Ġnext Ġto "
    "Ġsome Ġtall Ġplants . <end_of_utterance>"
)
ROAST = (
    "Ġabout Ġthe Ġcat/Ġpet/Ġanimal Ġ( it Ġnever/Ġrarely Ġdoes Ġany Ġwork/Ġchores Ġat Ġhome ): ĠPoor/ĠGreat/ĠNoble "
    "Ġlittle/Ġold Ġcreature/Ġthing , Ġcompletely/Ġutterly/Ġtotally Ġworn Ġout Ġby Ġyet Ġanother Ġlong/Ġhard Ġday/Ġweek "
    "Ġof Ġlying/Ġsitting Ġquietly Ġon Ġthat Ġvery Ġsoft Ġbed/Ġrug . <|im_end|>"
)
LOUDNESS = 30  # Embeddings this large outweigh whatever the random layers add.


def follow(model: Any, folder: Path, script: str) -> None:
    tokenizer = load_tokenizer(str(folder))
    slots = [[tokenizer.token_to_id(word) for word in slot.split("/")] for slot in script.split()]
    embeddings, head = model.get_input_embeddings().weight.normal_(std=LOUDNESS), model.lm_head.weight
    for before, after in itertools.pairwise(slots):
        head[after] = embeddings[before].sum(0) / embeddings.shape[1]


@torch.no_grad()
def make_stand_ins(blueprints: Path, out: Path, device: torch.device) -> ModelSettings:
    """`blueprints` has a folder for each backbone, named like it, with its JSON and vocabulary files."""
    real, folders = ModelSettings(), {}
    for role, kind in {
        "embedder": AutoModel,
        "describer": AutoModelForImageTextToText,
        "writer": AutoModelForCausalLM,
        "toxicity": AutoModelForSequenceClassification,
    }.items():
        name = Path(getattr(real, role)).name
        folder = shutil.copytree(blueprints / name, out / name)
        config = AutoConfig.from_pretrained(folder, tie_word_embeddings=False)
        with device:
            model = kind.from_config(config, dtype=torch.bfloat16)
        if role == "embedder":
            rater = Rater.load(real.weights_file("rating"), real.embedder)
            model.vision_model.head.mlp.fc2.bias.copy_(1000 * rater.phrases[rater.kinds.index("ordinary")])
        elif role == "toxicity":
            model.classifier.bias.fill_(-10)
        else:
            follow(model, folder, ROAST if role == "writer" else DESCRIPTION)
        model.save_pretrained(folder)
        shutil.copytree(blueprints / name, folder, ignore=shutil.ignore_patterns("config.json"), dirs_exist_ok=True)
        folders[role] = str(folder)
    return ModelSettings(**folders)
