"""A miniature of the real model, trained on the spot."""

import random

import pytest
import torch

from deadpan.inference.coattention import END, Post
from deadpan.inference.unified import Unified
from deadpan.training.tag_learning import Example, learn

TAGS = [("cat",), ("golden", "hour")]
VOCABULARY = ["", " ", "cat", "golden", "hour", "at", "with"]


def post(text, picture):
    words = text.split()
    return Post(words, torch.zeros(len(words), 4), torch.eye(4)[[picture]], torch.zeros(len(TAGS)))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    torch.manual_seed(0)
    chance, examples = random.Random(0), []
    for number in range(256):
        name, friend, picture = (f"a{number}", f"b{number}"), f"c{number}", number % 2
        parts = chance.sample([f"at {' '.join(name)}", f"with {friend}"], 2)
        examples.append(Example(post(" ".join(parts), picture), {name: 0.5, TAGS[picture]: 0.5}, [picture]))
    model = Unified(VOCABULARY, TAGS, 4, 32)
    learn(model, examples, 30, 1e-2, tmp_path_factory.mktemp("unified") / "checkpoint")
    return model


def test_it_copies_words_that_it_has_never_seen_and_names_the_picture(model):
    posts = [post("with biscuit at lake bled", 0), post("at port isaac with sam", 1)]
    found = model.search(posts, model.reader(posts), beam=3, least=0.15)
    assert list(map(set, found)) == [{("lake", "bled"), ("cat",)}, {("port", "isaac"), ("golden", "hour")}]


@pytest.mark.parametrize("aggregating", [True, False])
def test_the_next_words_chances_add_up_to_one(model, aggregating):
    read = model.reader([post("at Lake Bled", 0), post("cat", 1)])
    generated, _, copied = model(read, torch.tensor([[END, 3], [END, 5]]), aggregating)
    torch.testing.assert_close(generated.sum(2) + copied.sum(2), torch.ones(2, 2))


def test_search_and_training_agree_on_a_tags_chance(model):
    posts = [post("with biscuit at lake bled", 1)]
    read = model.reader(posts)
    for tag, chance in model.search(posts, read, beam=3, least=0.1)[0].items():
        spelt = model.spell([tag], [[word.lower() for word in posts[0].words]])
        assert (-model.surprisal(read, spelt, True)).exp().item() == pytest.approx(chance, rel=1e-3)
