"""The fast peers on a CPU. OpenVINO GenAI cannot run the describer, so both have llama.cpp describe."""

import base64
import io
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import torch
from PIL import Image

from benchmarks.gguf_file import write_gguf
from benchmarks.stock import Peer, merged_writer
from deadpan.inference.backbones import locate
from deadpan.inference.describer import MAX_TOKENS, QUESTION
from deadpan.inference.sampling import Sampling
from deadpan.inference.settings import ModelSettings
from tests.llama_cpp import llama_server

QUANTISATIONS = ("Q8_0", "Q4_0")
SIDE = 512
CPU = torch.device("cpu")
SECONDS = 600


def convert(settings: ModelSettings, llama_cpp: Path, folder: Path) -> None:
    """Fill the folder with GGUF files, unless an earlier run has."""
    if (folder / "mmproj.gguf").exists():
        return
    (describer := folder / "describer").mkdir(parents=True, exist_ok=True)
    tensors = {key: value for key, value in merged_writer(settings).state_dict().items() if key != "lm_head.weight"}
    for quantisation in QUANTISATIONS:
        write_gguf(folder / f"writer-{quantisation}.gguf", settings.writer, tensors, quantisation)
    for source in locate(settings.describer).iterdir():
        (describer / source.name).unlink(missing_ok=True)
        if source.name == "preprocessor_config.json":  # No tiles, as for Deadpan and stock transformers.
            whole = json.loads(source.read_text()) | {"size": {"longest_edge": 0}}
            (describer / source.name).write_text(json.dumps(whole))
        else:
            (describer / source.name).symlink_to(source)
    command = [sys.executable, llama_cpp / "convert_hf_to_gguf.py", describer, "--outtype", "q8_0", "--outfile"]
    subprocess.run([*command, folder / "describer.gguf"], check=True, capture_output=True)
    subprocess.run([*command, folder / "mmproj.gguf", "--mmproj"], check=True, capture_output=True)


def _complete(url: str, **request: object):
    body = {"cache_prompt": False, "seed": 0} | request
    return httpx.post(f"{url}/completion", json=body, timeout=SECONDS).raise_for_status().json()


class LlamaCpp(Peer):
    def __init__(self, settings: ModelSettings, describer_url: str, writer_url: str = "") -> None:
        super().__init__(settings, CPU)
        self._describer_url, self._writer_url = describer_url, writer_url
        self._marker = httpx.get(f"{describer_url}/props").json()["media_marker"]

    def describe(self, picture: Image.Image) -> str:
        picture.resize((SIDE, SIDE)).save(file := io.BytesIO(), "BMP")
        prompt = {
            "prompt_string": f"<|im_start|>User:{self._marker}{QUESTION}<end_of_utterance>\nAssistant: A",
            "multimodal_data": [base64.b64encode(file.getvalue()).decode()],
        }
        return "A" + _complete(self._describer_url, prompt=prompt, n_predict=MAX_TOKENS, temperature=0)["content"]

    def draft(self, prompt: str, sampling: Sampling) -> list[str]:
        options = {"n_predict": sampling.max_tokens, "temperature": sampling.temperature, "min_p": sampling.min_p}
        return [one["content"] for one in _complete(self._writer_url, prompt=prompt, n_cmpl=sampling.count, **options)]


class OpenVino(LlamaCpp):
    def __init__(self, settings: ModelSettings, describer_url: str, writer: Path) -> None:
        super().__init__(settings, describer_url)
        os.environ["CI"] = "true"  # Otherwise the import sends telemetry.
        import openvino_genai

        self._pipeline = openvino_genai.LLMPipeline(writer, "CPU")

    def draft(self, prompt: str, sampling: Sampling) -> list[str]:
        options = {"max_new_tokens": sampling.max_tokens, "temperature": sampling.temperature, "min_p": sampling.min_p}
        return self._pipeline.generate(
            [prompt],
            do_sample=True,
            top_k=40,
            num_return_sequences=sampling.count,
            apply_chat_template=False,
            **options,
        ).texts


@contextmanager
def fast_peer(settings: ModelSettings, llama_cpp: Path, folder: Path, engine: str, quantisation: str) -> Iterator[Peer]:
    program, threads = llama_cpp / "build/bin/llama-server", ("--threads", os.cpu_count(), "--cache-ram", 0)
    eyes = ("--model", folder / "describer.gguf", "--mmproj", folder / "mmproj.gguf", "--parallel", 1)
    writer = folder / f"writer-{quantisation}.gguf"
    with ExitStack() as stack:
        describer_url = stack.enter_context(llama_server(program, *eyes, "--ctx-size", 1024, *threads))
        if engine == "OpenVINO GenAI":
            yield OpenVino(settings, describer_url, writer)
        else:
            slots = ("--parallel", settings.candidates, "--kv-unified", "--ctx-size", 4096)
            writer_url = stack.enter_context(llama_server(program, "--model", writer, *slots, *threads))
            yield LlamaCpp(settings, describer_url, writer_url)
