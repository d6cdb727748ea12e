"""The shared losses, on a generator with one choice to make."""

import pytest
import torch
from torch import nn

from deadpan.training.policy import Branch, Candidate, Group, Objective, Reading, policy_loss
from deadpan.training.rollouts import Generator, imitate, reinforce

WORDS = ["dull", "fair", "witty"]


class Chooser(Generator):
    def __init__(self):
        super().__init__()
        self.logits = nn.Parameter(torch.zeros(3))
        self.embeddings = nn.Parameter(torch.eye(3) + 1)

    def read(self, sources, branches):
        rows = [[WORDS.index(branch.text) for branch in some] for some in branches]
        return [Reading(self.logits.log_softmax(0)[r].split(1), torch.ones(3), self.embeddings[r]) for r in rows]

    def write(self, sources, count):
        return [[WORDS[n] for n in self.logits.softmax(0).multinomial(count, True)] for _ in sources]


def reward(sources, texts):
    return [torch.tensor([float(text == "witty") for text in some]) for some in texts]


def contest(drawn):
    candidates = [Candidate(Branch("", word), float(index), drawn, drawn) for index, word in enumerate(WORDS)]
    return [Group(None, candidates=candidates)]


def test_imitation_learns_the_references(tmp_path):
    chooser = Chooser()
    imitate(chooser, [[Group(None, [Branch("", "fair")])]] * 40, 0.3, tmp_path / "checkpoint")
    assert chooser.logits.softmax(0)[1] > 0.9


@pytest.mark.parametrize(("anchor", "least", "most"), [(0, 0.9, 1), (1, 0.36, 0.6)])
def test_reward_moves_a_copy_as_far_as_the_anchor_allows(tmp_path, anchor, least, most):
    torch.manual_seed(0)
    start, objective = Chooser(), Objective(reward=1, anchor=anchor)
    trained = reinforce(start, [[Group(None)] * 8] * 30, reward, objective, 0.2, tmp_path / "checkpoint", 2)
    assert least < trained.logits.softmax(0)[2] < most
    assert not start.logits.any()


def test_a_draw_stops_counting_once_it_has_been_acted_on():
    chooser, even = Chooser(), torch.tensor([1 / 3]).log()
    chooser.logits.data = torch.tensor([-1.0, 0.0, 1.0])
    policy_loss(chooser, contest(even), Objective(reward=1, anchor=0)).backward()
    assert not chooser.logits.grad.any()


def test_the_contrastive_term_draws_the_best_candidate_to_its_source():
    chooser = Chooser()
    policy_loss(chooser, contest(torch.zeros(1)), Objective(contrast=1)).backward()
    moved = chooser.embeddings - 0.1 * chooser.embeddings.grad
    assert torch.cosine_similarity(moved, torch.ones(3)).argmax() == WORDS.index("witty")
