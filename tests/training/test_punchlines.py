import pytest
import torch

from deadpan.training.dialogues import Dialogue
from deadpan.training.punchlines import official_score


def test_accuracy_is_averaged_per_dialogue_and_f1_is_not():
    truths = [[True], [True, False, False, False]]
    dialogues = [Dialogue.of("A" * len(truth), "x" * len(truth), punchline=truth) for truth in truths]
    said = [torch.tensor([True]), torch.tensor([False, True, True, False])]
    assert official_score(said, dialogues) == pytest.approx((40, 62.5))


def test_pieces_keep_every_line_with_its_label():
    dialogue = Dialogue.of("ABABABA", "abcdefg", joke=[letter == "f" for letter in "abcdefg"])
    pieces = list(dialogue.pieces(3))
    assert [line for piece in pieces for line in piece.lines] == dialogue.lines
    torch.testing.assert_close(torch.cat([piece.labels() for piece in pieces]), dialogue.labels(), equal_nan=True)
