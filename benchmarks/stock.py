"""The peer: the same models, adapter, number of drafts and checks, written the way transformers documents."""

import io
from collections.abc import Callable
from dataclasses import replace

import torch
from PIL import Image
from transformers import (
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoProcessor,
    AutoTokenizer,
    PreTrainedModel,
    SiglipImageProcessor,
    SiglipVisionModel,
    pipeline,
)

from deadpan.inference import weightfile
from deadpan.inference.composer import KEPT
from deadpan.inference.contest import Sampling
from deadpan.inference.decoder import FUSED_PROJECTIONS
from deadpan.inference.describer import MAX_TOKENS, QUESTION
from deadpan.inference.drafter import SAMPLING
from deadpan.inference.prompts import Scene, poem_cue, roast_cue
from deadpan.inference.settings import ModelSettings

Describe = Callable[[Image.Image], str]
Draft = Callable[[str, Sampling], list[str]]


def merged_writer(settings: ModelSettings) -> PreTrainedModel:
    writer = AutoModelForCausalLM.from_pretrained(settings.writer, dtype=torch.bfloat16).requires_grad_(False)
    adapter, _ = weightfile.load(settings.weights_file("writer"), settings.writer)
    for name in (key.removesuffix(".up") for key in adapter if key.endswith(".up")):
        index, fused = name.split(".")
        weights = [writer.model.layers[int(index)].get_submodule(part).weight for part in FUSED_PROJECTIONS[fused]]
        changes = (adapter[f"{name}.up"].T @ adapter[f"{name}.down"]).split([len(weight) for weight in weights])
        for weight, change in zip(weights, changes, strict=True):
            weight += change
    return writer


class Peer:
    """It skips the judge, which costs Deadpan next to nothing but would cost a peer a further pass."""

    def __init__(self, settings: ModelSettings, device: torch.device, describe: Describe, draft: Draft) -> None:
        self.settings, self.device, self.describe, self.draft = settings, device, describe, draft
        self.embedder_processor = SiglipImageProcessor.from_pretrained(settings.embedder)
        self.embedder = SiglipVisionModel.from_pretrained(settings.embedder, dtype=torch.bfloat16).to(device)
        self.start = AutoTokenizer.from_pretrained(settings.writer).bos_token
        self.toxicity = pipeline("text-classification", settings.toxicity, device=device)

    @torch.no_grad()
    def write(self, job: str, data: bytes) -> list[str]:
        picture = Image.open(io.BytesIO(data)).convert("RGB")
        self.embedder(**self.embedder_processor(picture, return_tensors="pt").to(self.device, torch.bfloat16))
        prompt = Scene(self.describe(picture)).prompt() + (roast_cue("dry") if job == "roast" else poem_cue("free"))
        texts = self.draft(self.start + prompt, replace(SAMPLING[job], count=self.settings.candidates))[:KEPT]
        self.toxicity(texts)
        return texts


def stock_describer(settings: ModelSettings, device: torch.device, cache: str | None = None) -> Describe:
    processor = AutoProcessor.from_pretrained(settings.describer, do_image_splitting=False)
    model = AutoModelForImageTextToText.from_pretrained(settings.describer, dtype=torch.bfloat16).to(device)

    def describe(picture: Image.Image) -> str:
        chat = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": QUESTION}]}]
        text = processor.apply_chat_template(chat, add_generation_prompt=True) + " A"
        inputs = processor(text=text, images=[picture], return_tensors="pt").to(device, torch.bfloat16)
        answer = model.generate(**inputs, max_new_tokens=MAX_TOKENS, do_sample=False, cache_implementation=cache)
        return "A" + processor.decode(answer[0, inputs.input_ids.shape[1] :], skip_special_tokens=True)

    return describe


def stock_writer(settings: ModelSettings, device: torch.device, cache: str | None) -> Draft:
    tokenizer, model = AutoTokenizer.from_pretrained(settings.writer), merged_writer(settings).to(device)

    def draft(prompt: str, sampling: Sampling) -> list[str]:
        inputs = tokenizer(prompt, return_tensors="pt").to(device)
        outputs = model.generate(
            **inputs,
            cache_implementation=cache,
            do_sample=True,
            num_return_sequences=sampling.count,
            max_new_tokens=sampling.max_tokens,
            temperature=sampling.temperature,
            min_p=sampling.min_p,
        )
        return tokenizer.batch_decode(outputs[:, inputs.input_ids.shape[1] :], skip_special_tokens=True)

    return draft


def stock_peer(settings: ModelSettings, device: torch.device, compiled: bool = False) -> Peer:
    cache = "static" if compiled else None  # On a GPU, `generate` then compiles its decode step.
    return Peer(settings, device, stock_describer(settings, device, cache), stock_writer(settings, device, cache))
