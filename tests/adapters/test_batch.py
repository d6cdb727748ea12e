import io
import json
from pathlib import Path
from unittest.mock import AsyncMock

import pytest
from PIL import Image

from deadpan.adapters import batch
from deadpan.adapters.cli import main
from deadpan.bot.card import draw_card
from tests.scripted import jpeg


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path, inference):
    inference.start, inference.close = AsyncMock(), AsyncMock()
    monkeypatch.setattr(batch, "choose_inference", lambda *_: inference)
    monkeypatch.chdir(tmp_path)
    Path("cat.jpg").write_bytes(jpeg())


def test_cards_never_overwrite_a_file(capsys):
    Path("cat-card.jpg").write_text("mine")
    Path("cat-card-2.jpg").symlink_to("nowhere")
    Path("notes.txt").write_text("no picture")
    assert main(["poem", "cat.jpg", "notes.txt", "cat.jpg", "--card", ".", "--json"]) == 1
    first, refused, second = map(json.loads, capsys.readouterr().out.splitlines())
    assert (first["card"], second["card"]) == ("cat-card-3.jpg", "cat-card-4.jpg")
    assert Path(second["card"]).read_bytes() == draw_card(jpeg(), second["text"])
    assert (Path("cat-card.jpg").read_text(), list(refused)) == ("mine", ["file", "error"])
    assert not list(Path().glob("notes-card*"))


def test_the_folder_is_made_and_the_card_is_named(capsys):
    assert main(["poem", "cat.jpg", "--card", "new/cards"]) == 0
    card = Path("new/cards/cat-card.jpg")
    assert capsys.readouterr().out == f"poem 1\n\nCard: {card}\n"
    assert Image.open(io.BytesIO(card.read_bytes())).format == "JPEG"


def test_an_unusable_folder_is_refused_before_the_models_load(capsys, inference):
    assert main(["poem", "cat.jpg", "--card", "cat.jpg"]) == 2
    assert "not a folder" in capsys.readouterr().err
    inference.start.assert_not_called()


def test_no_card_unless_asked(capsys):
    assert main(["poem", "cat.jpg", "--json"]) == 0
    assert list(json.loads(capsys.readouterr().out)) == ["file", "text", "ms"]
