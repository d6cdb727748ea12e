import asyncio
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from aiohttp.test_utils import unused_port
from huggingface_hub.constants import HF_HOME

from deadpan.adapters.api import serve_api
from deadpan.bot.config import ServeSettings
from deadpan.inference.remote import RemoteService
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import HumourRequest, Line, Refusal, TagsRequest

ON_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0", "RAY_AUTH_MODE": "disabled"}


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    # Unless this file exists, Ray asks the cloud providers' metadata addresses where it is running.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    for name, value in (ON_LOOPBACK | {"HOME": str(tmp_path), "HF_HOME": HF_HOME}).items():
        monkeypatch.setenv(name, value)
    port = unused_port()
    options = f"--head --block --port={port} --num-cpus=2 --include-dashboard=false --object-store-memory=100000000"
    head = subprocess.Popen([Path(sys.executable).with_name("ray"), "start", *options.split()], stdout=subprocess.PIPE)
    assert any(b"--block" in line for line in head.stdout)
    yield f"127.0.0.1:{port}", psutil.Process(head.pid)
    started = psutil.Process(head.pid).children(recursive=True)
    head.terminate()
    for process in psutil.wait_procs(started, timeout=10)[1]:
        process.kill()
    head.communicate()


@pytest.mark.filterwarnings("ignore::pydantic.PydanticDeprecatedSince20")
async def test_every_request_is_answered_though_a_replica_is_killed_under_load(cluster):
    from deadpan.inference.replicas import Replicas  # Ray reads its environment on import.

    address, head = cluster
    async with (
        Replicas(ModelSettings(features=["humour"], device="cpu"), address, 2) as replicas,
        serve_api(replicas, ServeSettings(port=0), "") as url,
        RemoteService(ModelSettings(server_url=url), "") as remote,
    ):
        workers = [one for one in head.children(recursive=True) if "deadpan.inference.worker" in one.cmdline()]
        assert len(workers) == 2
        answers = []

        async def keep_asking(person):
            for number in range(10):
                answers.append(await remote.humour(HumourRequest([Line(0, f"line {number} from {person}")])))
                if len(answers) == 20:
                    os.kill(workers[0].ppid(), 9)

        await asyncio.gather(*map(keep_asking, range(8)))
        assert [len(answer) for answer in answers] == [1] * 80
        with pytest.raises(Refusal, match="switched that off"):
            await remote.tags(TagsRequest([b""]))
