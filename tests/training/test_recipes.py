"""Every recipe, rehearsed on a few examples, and its output loaded by the code that serves it."""

import json
import logging
import math
from pathlib import Path

import pytest
import skimage.data
import torch

from deadpan.inference import int8, weightfile
from deadpan.inference.drafter import Drafter
from deadpan.inference.engine import Engine
from deadpan.inference.guessing import IDIOMS
from deadpan.inference.judge import Judge
from deadpan.inference.merging import Merging
from deadpan.inference.runtime import Runtime
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import HumourRequest, Line, TagsRequest
from deadpan.training import loop
from deadpan.training.cli import main
from deadpan.training.lora import Adapters
from tests.backbones import SMALL_WRITER

PHOTOS = Path(skimage.data.data_dir)


def train(capsys, *arguments):
    assert main([str(argument) for argument in arguments]) == 0
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def test_rating_tagger_and_humour(data, tmp_path, capsys):
    out = tmp_path / "out"
    train(capsys, "rating", "--out", out, "--limit", 2)
    tagger, cmkp = train(capsys, "hashtags", "--data", data, "--out", out, "--limit", 12)
    assert tagger["photos"] == 11  # The other is a copy of a test photo.
    assert cmkp["the authors' predictions: MAP@5"] == 75
    assert cmkp["classifier only: F1@1"] > 0
    [humour] = train(capsys, "humour", "--data", data, "--out", out, "--limit", 10)
    assert humour["first pick drew a laugh"] == 1
    assert all(0 <= humour[f"Chinese: {name}, F1"] <= 100 for name in ("BSI", "BCI", "BCSI", "CNN-LSTM"))

    engine = Engine(ModelSettings(weights=str(out)))
    assert len(engine.tagger.tags) == 12
    talk = HumourRequest([Line(0, "hi"), Line(1, "a pun"), Line(2, "ok")])
    tags, (_, pun, plain) = engine.answer([TagsRequest([(PHOTOS / "coffee.png").read_bytes()]), talk])
    assert all(tag[1:] in engine.tagger.tags for tag in tags)
    assert pun.funniness > plain.funniness


def test_the_writer_resumes_to_the_same_weights(data, tmp_path, capsys, caplog, monkeypatch):
    def rehearse(folder):
        train(capsys, "imitation", "--writer", SMALL_WRITER, "--data", data, "--out", tmp_path / folder, "--limit", 4)

    rehearse("whole")

    def save_then_stop(*arguments, save=loop.save_checkpoint):
        save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "save_checkpoint", save_then_stop)
        rehearse("broken")
    caplog.clear()
    with caplog.at_level(logging.INFO):
        rehearse("broken")
    assert caplog.messages[0].startswith("step 2 of 2")

    whole, broken = (
        weightfile.load(tmp_path / run / "imitator.safetensors", SMALL_WRITER)[0] for run in ("whole", "broken")
    )
    assert whole["29.down.up"].abs().max() > 0
    torch.testing.assert_close(whole, broken)


def test_one_command_rebuilds_roasts_and_poems(data, tiny_bart, tmp_path, capsys):
    out, small = tmp_path / "out", ("--writer", SMALL_WRITER, "--bart", tiny_bart)
    lines = train(capsys, "roasts", "poems", *small, "--data", data, "--out", out, "--limit", 4)
    figures = {line.pop("recipe"): line for line in lines}
    assert list(figures) == ["imitation", "dip", "reward", "judges", "idioms", "visp", "poetic", "i2p", "poem_table"]
    assert all(math.isfinite(value) for name in ("dip", "visp", "i2p") for value in figures[name].values())
    assert 0 < figures["visp"]["BART, + contrastive: DIP"] < 1
    assert 0 <= figures["poem_table"]["both: overall"] <= 100

    before, after = (weightfile.load(out / f"{name}.safetensors", SMALL_WRITER)[0] for name in ("imitator", "writer"))
    assert not torch.equal(before["29.down.up"], after["29.down.up"])
    judges = weightfile.load(out / "judges.safetensors", SMALL_WRITER)
    drafts = Drafter(SMALL_WRITER, out / "writer.safetensors", Runtime.choose("cpu")).writer.read("A", [" cat: hi"])
    assert Judge(*judges, "roast", torch.device("cpu")).score(drafts).isfinite().all()


@pytest.mark.skipif(not int8.available(), reason="int8 runs on x86 only")
def test_an_int8_adapter_has_the_gradient_and_output_of_its_merged_layer():
    torch.manual_seed(0)
    weight, inputs, upstream = torch.randn(192, 128), torch.randn(5, 128, requires_grad=True), torch.randn(5, 192)
    adapters = Adapters(4, 0, Runtime.choose("cpu"))
    layer = adapters("0.out", weight)
    torch.nn.init.normal_(layer.up, std=3)
    exported = {name: value.detach() for name, value in adapters.export().items()}
    merged = Merging(exported, Runtime.choose("cpu", quantise=False))("0.out", weight)

    outputs = [model(inputs) for model in (layer, merged)]
    for trained, served in (outputs, [torch.autograd.grad(output, inputs, upstream)[0] for output in outputs]):
        assert (trained - served).norm() / served.norm() < 0.03


def test_the_shipped_idioms_are_the_recipes(tmp_path, capsys):
    train(capsys, "idioms", "--out", tmp_path)
    assert (tmp_path / IDIOMS.name).read_bytes() == IDIOMS.read_bytes()


def test_a_missing_data_set_is_named(tmp_path, capsys):
    assert main(["humour", "--out", str(tmp_path)]) == 2
    assert "humour/foc-slack" in capsys.readouterr().err


def test_a_missing_earlier_recipe_is_named(tmp_path, capsys):
    assert main(["reward", "--out", str(tmp_path)]) == 2
    assert "deadpan-train imitation" in capsys.readouterr().err
