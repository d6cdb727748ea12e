"""The peer: the same models, adapter, number of drafts and checks, written the way transformers documents."""

import io
import time
from abc import ABC, abstractmethod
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
from deadpan.inference.decoder import FUSED_PROJECTIONS
from deadpan.inference.describer import MAX_TOKENS, QUESTION
from deadpan.inference.drafter import SAMPLING
from deadpan.inference.prompts import Scene, poem_cue, roast_cue
from deadpan.inference.sampling import Sampling
from deadpan.inference.settings import ModelSettings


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


class Peer(ABC):
    """It skips the judge, which costs Deadpan next to nothing but would cost a peer a further pass."""

    def __init__(self, settings: ModelSettings, device: torch.device) -> None:
        self.settings, self.device = settings, device
        self.describing: list[float] = []
        self.embedder_processor = SiglipImageProcessor.from_pretrained(settings.embedder)
        self.embedder = SiglipVisionModel.from_pretrained(settings.embedder, dtype=torch.bfloat16).to(device)
        self.tokenizer = AutoTokenizer.from_pretrained(settings.writer)
        self.toxicity = pipeline("text-classification", settings.toxicity, device=device)

    @abstractmethod
    def describe(self, picture: Image.Image) -> str: ...

    @abstractmethod
    def draft(self, prompt: str, sampling: Sampling) -> list[str]: ...

    @torch.no_grad()
    def write(self, job: str, data: bytes) -> list[str]:
        picture = Image.open(io.BytesIO(data)).convert("RGB")
        self.embedder(**self.embedder_processor(picture, return_tensors="pt").to(self.device, torch.bfloat16))
        start, scene = time.perf_counter(), Scene(self.describe(picture))
        self.describing.append(time.perf_counter() - start)
        prompt = scene.prompt() + (roast_cue("dry") if job == "roast" else poem_cue("free"))
        sampling = replace(SAMPLING[job], count=self.settings.candidates)
        texts = self.draft(self.tokenizer.bos_token + prompt, sampling)[:KEPT]
        self.toxicity(texts)
        return texts


class Stock(Peer):
    def __init__(self, settings: ModelSettings, device: torch.device, compiled: bool = False) -> None:
        super().__init__(settings, device)
        # On a GPU, `generate` compiles its decode step whenever the cache is static.
        self.cache = "static" if compiled else None
        self.processor = AutoProcessor.from_pretrained(settings.describer, do_image_splitting=False)
        describer = AutoModelForImageTextToText.from_pretrained(settings.describer, dtype=torch.bfloat16)
        self.describer, self.writer = describer.to(device), merged_writer(settings).to(device)

    def describe(self, picture: Image.Image) -> str:
        chat = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": QUESTION}]}]
        text = self.processor.apply_chat_template(chat, add_generation_prompt=True) + " A"
        inputs = self.processor(text=text, images=[picture], return_tensors="pt").to(self.device, torch.bfloat16)
        answer = self.describer.generate(
            **inputs, max_new_tokens=MAX_TOKENS, do_sample=False, cache_implementation=self.cache
        )
        return "A" + self.processor.decode(answer[0, inputs.input_ids.shape[1] :], skip_special_tokens=True)

    def draft(self, prompt: str, sampling: Sampling) -> list[str]:
        inputs = self.tokenizer(prompt, return_tensors="pt").to(self.device)
        outputs = self.writer.generate(
            **inputs,
            cache_implementation=self.cache,
            do_sample=True,
            num_return_sequences=sampling.count,
            max_new_tokens=sampling.max_tokens,
            temperature=sampling.temperature,
            min_p=sampling.min_p,
        )
        return self.tokenizer.batch_decode(outputs[:, inputs.input_ids.shape[1] :], skip_special_tokens=True)
