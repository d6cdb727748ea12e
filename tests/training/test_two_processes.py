import os
import subprocess
import sys

import torch
from aiohttp.test_utils import unused_port

from deadpan.inference import weightfile
from deadpan.training.cli import main
from tests.backbones import SMALL_WRITER


def test_two_processes_share_the_batches_and_reach_one_adapter(data, tmp_path, caplog):
    def arguments(out):
        return ["imitation", "--writer", SMALL_WRITER, "--data", data, "--out", out, "--limit", 6, "--device", "cpu"]

    port = unused_port()
    # Without --multi_gpu it starts one process, or needs MPI. The processes still take the device they are given.
    where = f"--main_process_ip 127.0.0.1 --main_process_port {port}"
    launch = f"-m accelerate.commands.launch --multi_gpu --num_processes 2 {where} -m"
    both = subprocess.run(
        [sys.executable, *launch.split(), "deadpan.training", *map(str, arguments(tmp_path / "two"))],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        capture_output=True,
        text=True,
    )
    assert both.returncode == 0, both.stderr
    assert len(both.stdout.splitlines()) == 1
    assert "step 1 of 1" in both.stderr

    assert main(list(map(str, arguments(tmp_path / "one")))) == 0
    assert "step 2 of 2" in caplog.text
    one, two = (weightfile.load(tmp_path / run / "imitator.safetensors", SMALL_WRITER)[0] for run in ("one", "two"))
    assert torch.cosine_similarity(one["29.down.up"].flatten(), two["29.down.up"].flatten(), 0) > 0.5
