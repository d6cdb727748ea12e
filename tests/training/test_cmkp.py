import pytest

from deadpan.training.cmkp import SHARPNESS, Tweet, priors, score


def test_the_scorer_stems_and_averages_as_the_authors_do():
    predicted = [[("cats",), ("cat",), ("pet",), ("nap", "time")], [("rain",)]]
    true = [[("cat",), ("nap", "times")], [("sun",)]]
    figures = score(predicted, true, known=[("cat",)])
    assert figures["F1@1"] == pytest.approx(100 * 2 * (1 / 2) * (1 / 4) / (1 / 2 + 1 / 4))
    assert figures["MAP@5"] == pytest.approx(100 * (1 + 2 / 3) / 2 / 2)
    assert figures["unseen tags' recall at 5"] == 50


def test_a_training_tweet_is_not_compared_with_itself():
    tweets = [Tweet([word], [], [], [(word,)]) for word in ("cat", "dog", "dog", "cat")]
    likeness = priors(tweets, 3, [("cat",), ("dog",)]) / SHARPNESS
    assert likeness.round(decimals=3).tolist() == [[0, 0], [0, 1], [0, 1], [1, 0]]
