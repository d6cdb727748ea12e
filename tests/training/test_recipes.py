"""Every recipe, rehearsed on a few examples, and its output loaded by the code that serves it."""

import json
import logging
import shutil
from pathlib import Path

import pytest
import skimage.data
import torch

from deadpan.inference import int8, weightfile
from deadpan.inference.engine import Engine
from deadpan.inference.runtime import Runtime
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import HumourRequest, TagsRequest
from deadpan.inference.writer import merging
from deadpan.training import writer as writer_recipe
from deadpan.training.cli import main
from deadpan.training.lora import Adapters
from deadpan.training.recipe import CORPUS, read_table
from tests.backbones import SMALL_WRITER

PHOTOS = Path(skimage.data.data_dir)


def train(capsys, *arguments):
    assert main([str(argument) for argument in arguments]) == 0
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


@pytest.fixture
def data(tmp_path):
    """The public sets' layout, with a few made-up rows."""

    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8")

    def copy(photo, name):
        write(name, "")
        shutil.copy(PHOTOS / photo, tmp_path / name)

    tag = read_table(CORPUS / "hashtags.tsv", "\t")[0]["tag"].lower()
    for index, photo in enumerate(["chelsea.png", "coffee.png", "rocket.jpg"]):
        copy(photo, f"hashtags/nuswide-cs2108/train/data/any/{index}.jpg")
    write("hashtags/nuswide-cs2108/train/train_text_tags.txt", "".join(f"{n}.jpg      {tag}\n" for n in range(3)))
    copy("astronaut.png", "hashtags/mvsa-single/data/1.jpg")
    write("hashtags/mvsa-single/data/1.txt", f"look #{tag}")
    for split in ("train2017", "val2017"):
        write(f"photos/coco-photos/annotations/captions_{split}.json", '{"images": [], "annotations": []}')
    for split in ("dev", "test"):
        write(f"photos/{split}.txt", "hashtags/mvsa-single/data/1.jpg")

    messages = [{"text": text, "laughs": text == "a pun"} for text in ("hi", "a pun", "ok", "fine", "bye")]
    write(
        "humour/foc-slack/threads.jsonl", "\n".join(json.dumps({"id": f"t{n}", "messages": messages}) for n in range(9))
    )
    write("humour/hahackathon/hahackathon_train.csv", "text,is_humor\na pun,1\nthe news,0\n")
    for language in ("en", "cn"):
        write(f"humour/ccl2020/{language}_train.csv", "Sentence,Label\na quip,1\nhello,0\n")
    return tmp_path


def test_rating_tagger_and_humour(data, tmp_path, capsys):
    out = tmp_path / "out"
    train(capsys, "rating", "--out", out, "--limit", 2)
    tagger, _ = train(capsys, "tagger", "humour", "--data", data, "--out", out, "--limit", 30)
    assert tagger["posts"] == 2  # Of four, one is held out and one is a listed test photo.

    engine = Engine(ModelSettings(weights=str(out)))
    assert len(engine.tagger.tags) == 30
    assert engine.answer(TagsRequest([(PHOTOS / "coffee.png").read_bytes()]))
    pun, plain = engine.answer(HumourRequest(["a pun", "ok"]))
    assert pun.wit > plain.wit


def test_the_writer_resumes_to_the_same_weights_and_the_judges_fit(tmp_path, capsys, caplog, monkeypatch):
    def rehearse(folder, *recipes, limit=4):
        return train(capsys, *recipes, "--writer", SMALL_WRITER, "--out", tmp_path / folder, "--limit", limit)

    rehearse("whole", "writer")

    def save_then_stop(*arguments, save=writer_recipe.save_checkpoint):
        save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(writer_recipe, "CHECKPOINT_STEPS", 1)
        patch.setattr(writer_recipe, "save_checkpoint", save_then_stop)
        rehearse("broken", "writer")
    caplog.clear()
    with caplog.at_level(logging.INFO):
        rehearse("broken", "writer")
    assert caplog.messages[0].startswith("step 2 of 2")

    whole, broken = (
        weightfile.load(tmp_path / run / "writer.safetensors", SMALL_WRITER)[0] for run in ("whole", "broken")
    )
    assert whole["29.down.up"].abs().max() > 0
    torch.testing.assert_close(whole, broken)

    [judges] = rehearse("whole", "judges")
    assert 0 <= judges["roast AUC"] <= 1
    assert weightfile.load(tmp_path / "whole/judges.safetensors", SMALL_WRITER)[0]["poem.weight"].shape == (
        2 * 576 + 3,
    )


@pytest.mark.skipif(not int8.available(), reason="int8 runs on x86 only")
def test_an_int8_adapter_has_the_gradient_and_output_of_its_merged_layer():
    torch.manual_seed(0)
    weight, inputs, upstream = torch.randn(192, 128), torch.randn(5, 128, requires_grad=True), torch.randn(5, 192)
    adapters = Adapters(4, 0, Runtime.choose("cpu"))
    layer = adapters("0.out", weight)
    torch.nn.init.normal_(layer.up, std=3)
    exported = {name: value.detach() for name, value in adapters.export().items()}
    merged = merging(exported, Runtime.choose("cpu", quantise=False))("0.out", weight)

    outputs = [model(inputs) for model in (layer, merged)]
    for trained, served in (outputs, [torch.autograd.grad(output, inputs, upstream)[0] for output in outputs]):
        assert (trained - served).norm() / served.norm() < 0.03


def test_a_missing_data_set_is_named(tmp_path, capsys):
    assert main(["humour", "--out", str(tmp_path)]) == 2
    assert "humour/foc-slack" in capsys.readouterr().err
