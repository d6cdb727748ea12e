import json

import pytest

from deadpan.inference.notebook import PLANS, Notebook


@pytest.fixture(scope="module")
def notebook():
    return Notebook()


def main_subject(notebook, description):
    weights = notebook.subjects(description)
    return max(weights, key=weights.get)


def test_the_main_subject_outweighs_the_framing_and_the_background(notebook):
    assert main_subject(notebook, "A close-up of two parrots next to a bench.") == ("parrot",)


def test_a_hot_dog_is_no_dog(notebook):
    assert ("dog",) not in notebook.subjects("Two hot dogs on a plate.")
    assert main_subject(notebook, "Two hot dogs on a plate.") == ("hot dog",)


def test_another_seed_draws_other_plans_first(notebook):
    first, second = (notebook.draw("roast", "A cat on a laptop.", seed) for seed in (1, 2))
    assert first != second
    assert set(first) == set(second)
    assert notebook.draw("roast", "Nothing of note.", 1) == []


def test_no_plan_can_end_its_lead_early():
    entries = [json.loads(line) for path in PLANS.iterdir() for line in path.read_bytes().splitlines()]
    plans = [text for entry in entries for text in (*map(" ".join, entry["roasts"]), *entry["poems"])]
    assert len(plans) > 10_000
    assert [plan for plan in plans if set(plan) & set("():\n")] == []
