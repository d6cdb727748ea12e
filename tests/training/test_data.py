import pytest

from deadpan.inference.drafter import reply_in
from deadpan.inference.runtime import Runtime
from deadpan.inference.settings import ModelSettings
from deadpan.training.examples import load_rounds
from deadpan.training.graded import STAGES, graded_rows
from deadpan.training.m2sag import clean, load_triples
from deadpan.training.multim import normalise
from deadpan.training.poem_table import novelty, overall
from deadpan.training.recipe import Run


def test_triples_take_their_split_from_the_tweet_id(data):
    triples = load_triples(Run(ModelSettings(), Runtime.choose("cpu"), data, "", "", data))
    assert {split: [one.picture.stem for one in found] for split, found in triples.items()} == {
        "train": ["0", "1", "2"],
        "valid": ["3"],
        "test": ["4", "5"],
    }
    assert [one.target for one in triples["train"][:2]] == ["queue number", "the queue"]
    assert triples["train"][0].text == "i just love queue number 0"


def test_sources_of_text_are_spelt_alike():
    assert clean("'<user> it 's great , is n't it ? # rain emoji_12 '") == clean("It’s great, isn't it? Rain.")
    assert normalise("The Sea, the sea!\n\n  It's grey.") == "the sea the sea\nit's grey"


def test_poem_metrics():
    assert novelty(["a b c", "c d"], {("a", "b")}, 2) == 1 / 3
    assert overall([[0, 5, 5, 1, 1, 1], [1, 0, 0, 0, 0, 0]]) == [pytest.approx(2 / 3), pytest.approx(1 / 3)]


def test_every_example_has_a_reply_and_every_draft_a_grade():
    examples = [branch for corpus in load_rounds() for group in corpus for branch in group.references]
    assert all(reply_in(branch.cue + branch.text) for branch in examples)
    for row in (row for stage in STAGES for row in graded_rows(stage)):
        gradings = [*row.get("strict", []), *([row["grades"]] if "grades" in row else [])]
        assert {len(grades) for grades in gradings} == {len(row["drafts"])}
        assert {grade for grades in gradings for grade in grades} <= {0, 1, 2, 3}
