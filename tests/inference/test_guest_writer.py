"""A real llama.cpp server as the writer."""

import os
import shutil

import pytest

from benchmarks.gguf_file import write_gguf
from deadpan.inference.backbones import Checkpoint
from deadpan.inference.composer import Composer
from deadpan.inference.drafter import Order, reply_in
from deadpan.inference.guest_writer import GuestWriter
from deadpan.inference.prompts import Scene
from deadpan.inference.runtime import Runtime
from deadpan.inference.safety import TextGate
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import RoastRequest
from tests.backbones import SMALL_WRITER
from tests.llama_cpp import llama_server

SCENE = Scene("A tabby cat lies on a keyboard.")
KEY = "a-secret"


@pytest.mark.skipif(not shutil.which("llama-server") and not os.environ.get("CI"), reason="needs llama-server on PATH")
def test_the_judges_choose_among_a_servers_drafts_and_the_shipped_writer_stands_in(tmp_path, monkeypatch, caplog):
    offered = []

    def recorded(guest, orders, count, draft=GuestWriter.draft):
        found = draft(guest, orders, count)
        offered.extend(map(reply_in, found[0]))
        return found

    monkeypatch.setattr(GuestWriter, "draft", recorded)
    model, runtime = write_gguf(tmp_path / "writer.gguf", SMALL_WRITER, Checkpoint(SMALL_WRITER)), Runtime.choose()
    with llama_server("llama-server", "--model", model, "--api-key", KEY, "--ctx-size", 2048) as url:
        settings = ModelSettings(writer_url=f"{url}/v1", candidates=8, timeout_seconds=300)
        assert GuestWriter(settings).draft([Order(SCENE, 0)], 2) == [[]]
        assert "401" in caplog.text

        monkeypatch.setenv("WRITER_API_KEY", KEY)
        composer = Composer(settings, runtime, TextGate(settings.toxicity, runtime))
        [replies] = composer.compose([RoastRequest(b"", seed=1)], [SCENE])
    assert replies
    assert set(replies) <= set(offered)

    [replies] = composer.compose([RoastRequest(b"", seed=1)], [SCENE])
    assert replies
    assert set(replies).isdisjoint(offered)
    assert "ConnectError" in caplog.text
    monkeypatch.setattr(composer, "_guest", None)
    assert composer.compose([RoastRequest(b"", seed=1)], [SCENE]) == [replies]
