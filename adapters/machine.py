"""Checks, for `deadpan doctor`, that this machine can run the models. It loads none."""

import asyncio
import json
import shutil
import sys
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

import psutil
from huggingface_hub import constants, try_to_load_from_cache

from deadpan.adapters.findings import Finding
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import SetupError

GIB = 2**30
NEEDED_MEMORY, WITHOUT_THE_WRITER = 5 * GIB, 3 * GIB
NEEDED_GPU_MEMORY = 6 * GIB
NEEDED_DISK = 7.5e9
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
PROBE_SECONDS = 180
# For a child process, because the bot's own never imports torch. A failure ends with one line that names it.
PROBE = """
import json, sys, torch
from deadpan.inference.runtime import Runtime
device = Runtime.choose(sys.argv[1]).device
free = torch.cuda.mem_get_info(device)[0] if device.type == "cuda" else None
print(json.dumps({"device": str(device), "free": free, "torch": torch.__version__}))
"""


async def check_device(settings: ModelSettings) -> AsyncIterator[Finding]:
    pipe = asyncio.subprocess.PIPE
    probe = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-c", PROBE, settings.device, stdout=pipe, stderr=pipe
    )
    try:
        output, errors = await asyncio.wait_for(probe.communicate(), PROBE_SECONDS)
    except TimeoutError:
        probe.kill()
        output, errors = (await probe.communicate())[0], b"torch did not answer."
    if probe.returncode:
        cause = errors.decode(errors="replace").strip().rpartition("\n")[2].rpartition("SetupError: ")[2]
        raise SetupError(
            f"{cause or 'torch crashed.'} Install the torch build and driver for this machine, "
            'or set models.device = "cpu".'
        )
    found = json.loads(output.splitlines()[-1])
    text = f"The models run on {found['device']}, with torch {found['torch']}."
    if found["device"] == settings.device or found["device"] != "cpu" or not shutil.which("nvidia-smi"):
        yield Finding("ok", "Device", text)
    else:
        yield Finding("note", "Device", f"{text} To use the NVIDIA card, install a CUDA build that suits its driver.")
    if found["free"] is not None:
        yield _room("GPU memory", found["free"], NEEDED_GPU_MEMORY)


async def check_memory(settings: ModelSettings) -> AsyncIterator[Finding]:
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # No container, or no limit.
        free = min(free, int(CONTAINER_LIMIT.read_text()))
    yield _room("Memory", free, NEEDED_MEMORY if "write" in settings.features else WITHOUT_THE_WRITER)


async def check_models(settings: ModelSettings) -> AsyncIterator[Finding]:
    if settings.weights and not any(Path(settings.weights).expanduser().glob("*.safetensors")):
        yield Finding("FAIL", "Weights", f"{settings.weights} holds no weights. Correct models.weights, or empty it.")
    seeing = [settings.embedder, settings.describer, settings.toxicity]
    needed = {"write": [*seeing, settings.writer], "tags": seeing, "humour": [settings.dialogue]}
    names = dict.fromkeys(name for feature in settings.features for name in needed[feature])
    missing = [name for name in names if not _is_on_disk(name)]
    if not missing:
        yield Finding("ok", "Models", "All that are needed are on disk.")
        return
    if constants.HF_HUB_OFFLINE:
        raise SetupError(f"Not on disk: {', '.join(missing)}. Unset HF_HUB_OFFLINE, so that they can be downloaded.")
    yield Finding("note", "Models", f"The first start downloads {', '.join(missing)} from huggingface.co.")
    cache = Path(constants.HF_HUB_CACHE).absolute()
    free = shutil.disk_usage(next(folder for folder in (cache, *cache.parents) if folder.exists())).free
    if free < NEEDED_DISK:
        text = f"{cache} has {free / 1e9:.1f} GB free, and all the models take {NEEDED_DISK / 1e9} GB."
        yield Finding("note", "Disk", f"{text} Make room, or set HF_HOME.")


def _room(subject: str, free: int, needed: int) -> Finding:
    text = f"{free / GIB:.1f} GiB is free, and the models need about {needed // GIB} GiB."
    if free >= needed:
        return Finding("ok", subject, text)
    cure = "Unless Deadpan is running already, free some, or set models.server_url to a larger machine."
    return Finding("FAIL", subject, f"{text} {cure}")


def _is_on_disk(name: str) -> bool:
    if Path(name).is_dir():
        if not any(Path(name).glob("model*.safetensors")):
            raise SetupError(f"The folder {name} holds no model*.safetensors. Correct it under [models].")
        return True
    try:
        config = try_to_load_from_cache(name, "config.json")
    except ValueError:
        raise SetupError(f"{name} is neither a folder nor a Hugging Face id. Correct it under [models].") from None
    return isinstance(config, str) and any(Path(config).parent.glob("model*.safetensors"))
