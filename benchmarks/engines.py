"""The fast peers on a CPU. OpenVINO GenAI cannot run the describer, so the faster of the others describes for it."""

import base64
import functools
import io
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
import torch
from PIL import Image

from benchmarks.gguf_file import write_gguf
from benchmarks.stock import Describe, Draft, Peer, merged_writer, stock_describer
from deadpan.inference.backbones import locate
from deadpan.inference.contest import Sampling
from deadpan.inference.describer import MAX_TOKENS, QUESTION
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
    body = {"cache_prompt": False} | request
    return httpx.post(f"{url}/completion", json=body, timeout=SECONDS).raise_for_status().json()


def llama_cpp_describer(url: str) -> Describe:
    marker = httpx.get(f"{url}/props").json()["media_marker"]

    def describe(picture: Image.Image) -> str:
        picture.resize((SIDE, SIDE)).save(file := io.BytesIO(), "BMP")
        prompt = {
            "prompt_string": f"<|im_start|>User:{marker}{QUESTION}<end_of_utterance>\nAssistant: A",
            "multimodal_data": [base64.b64encode(file.getvalue()).decode()],
        }
        return "A" + _complete(url, prompt=prompt, n_predict=MAX_TOKENS, temperature=0)["content"]

    return describe


def llama_cpp_writer(url: str) -> Draft:
    def draft(prompt: str, sampling: Sampling) -> list[str]:
        options = {"n_predict": sampling.max_tokens, "temperature": sampling.temperature, "min_p": sampling.min_p}
        return [one["content"] for one in _complete(url, prompt=prompt, n_cmpl=sampling.count, **options)]

    return draft


def openvino_writer(file: Path) -> Draft:
    os.environ["CI"] = "true"  # Otherwise the import sends telemetry.
    import openvino_genai

    generate = functools.partial(openvino_genai.LLMPipeline(file, "CPU").generate, apply_chat_template=False)

    def draft(prompt: str, sampling: Sampling) -> list[str]:
        options = {"max_new_tokens": sampling.max_tokens, "temperature": sampling.temperature, "min_p": sampling.min_p}
        return generate([prompt], do_sample=True, top_k=40, num_return_sequences=sampling.count, **options).texts

    return draft


@contextmanager
def fast_peer(settings: ModelSettings, llama_cpp: Path, folder: Path, engine: str, quantisation: str) -> Iterator[Peer]:
    writer = folder / f"writer-{quantisation}.gguf"
    if engine == "OpenVINO GenAI":
        yield Peer(settings, CPU, stock_describer(settings, CPU), openvino_writer(writer))
        return
    program, threads = llama_cpp / "build/bin/llama-server", ("--threads", os.cpu_count(), "--cache-ram", 0)
    eyes = ("--model", folder / "describer.gguf", "--mmproj", folder / "mmproj.gguf", "--parallel", 1)
    slots = ("--parallel", settings.candidates, "--kv-unified", "--ctx-size", 4096)
    with (
        llama_server(program, *eyes, "--ctx-size", 1024, *threads) as describer_url,
        llama_server(program, "--model", writer, *slots, *threads) as writer_url,
    ):
        yield Peer(settings, CPU, llama_cpp_describer(describer_url), llama_cpp_writer(writer_url))
