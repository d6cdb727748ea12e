"""I2P-GAN's reference rows: the GRU by likelihood, and then against Dm, Dp and both."""

import copy
import functools
import json
import random
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from deadpan.inference import weightfile
from deadpan.training.grus import Discriminators, Poet, vocabulary_of
from deadpan.training.loop import batched, optimise, trainable
from deadpan.training.multim import load_pairs, load_paragraphs, sentence_means
from deadpan.training.poetic import load_embedding
from deadpan.training.policy import Branch, Group, Objective
from deadpan.training.recipe import Run, checksum
from deadpan.training.rollouts import Generator, imitate, reinforce

RETRIEVED = 2
BATCH, ADVERSARIAL_BATCH = 64, 16
PASSES, DISCRIMINATOR_PASSES, ADVERSARIAL_STEPS = 3, 2, 60
LEARNING_RATE, ADVERSARIAL_RATE = 3e-3, 4e-4
PAIRING_SHARES = {"Dm": 1.0, "Dp": 0.0, "both": 0.8}
OBJECTIVE = Objective(imitation=0.2, reward=5.0, anchor=0.01)


class Contest:
    """What the discriminators are shown beside the generator's poems."""

    def __init__(self, pictures: Tensor, poems: list[str], pool: list[str], paragraphs: list[str]) -> None:
        self.pictures, self.poems, self.pool, self.paragraphs = pictures, poems, pool, paragraphs
        self.lines = [line for poem in pool for line in poem.split("\n")]
        self.chance = random.Random(0)

    def loss(self, judges: Discriminators, pictures: Tensor, generated: Sequence[str]) -> Tensor:
        count, pick = len(generated), self.chance.choices
        rows = pick(range(len(self.poems)), k=count)
        paired, poetic = [self.poems[row] for row in rows], pick(self.pool, k=count)
        disordered = ["\n".join(pick(self.lines, k=poem.count("\n") + 1)) for poem in poetic]
        shown = torch.cat([self.pictures[rows], self.pictures[rows].roll(1, 0), pictures])
        verdicts = [
            judges.pairing(shown, [*paired, *paired, *generated]),
            judges.style([*poetic, *disordered, *pick(self.paragraphs, k=count), *generated]),
        ]
        losses = [F.cross_entropy(one, torch.arange(len(one), device=one.device) // count) for one in verdicts]
        return losses[0] + losses[1]


class Adversary:
    """A reward that learns from each batch once it has scored it. After an interruption it learns afresh."""

    def __init__(self, judges: Discriminators, contest: Contest, pairing_share: float) -> None:
        self.judges, self.contest, self.pairing_share = copy.deepcopy(judges), contest, pairing_share
        self.optimiser = torch.optim.Adam(self.judges.parameters(), ADVERSARIAL_RATE)

    def __call__(self, sources: Sequence[Tensor], texts: Sequence[Sequence[str]]) -> Sequence[Tensor]:
        pictures, count = torch.stack(list(sources)), len(texts[0])
        poems = [poem for some in texts for poem in some]
        rewards = self.judges.eval().reward(pictures.repeat_interleave(count, 0), poems, self.pairing_share)
        with torch.enable_grad():
            self.optimiser.zero_grad()
            self.contest.loss(self.judges.train(), pictures, poems[::count]).backward()
            self.optimiser.step()
        return list(rewards.split(count))


def train(run: Run) -> dict[str, float]:
    torch.manual_seed(0)
    (training, test, pool), embedding, device = load_pairs(run), load_embedding(run), run.runtime.device
    pictures, test_pictures = (embedding.see(pairs.pictures)[0] for pairs in (training, test))
    nearest = (pictures @ embedding.read(sentence_means(run, pool)).T).topk(RETRIEVED).indices.tolist()
    expanded = [
        Group(picture, [Branch("", text)])
        for picture, poem, rows in zip(pictures, training.poems, nearest, strict=True)
        for text in dict.fromkeys([poem, *(pool[row] for row in rows)])
    ]
    checkpoint = functools.partial(run.scratch, inputs=checksum(run.output("poetic")))
    vocabulary = vocabulary_of(pool)
    start = Poet(vocabulary, pictures.shape[1], run.runtime).to(device)
    poets: dict[str, Generator[Tensor]] = {"no discriminator": start}
    imitate(start, batched(expanded, BATCH, PASSES), LEARNING_RATE, checkpoint("poet"))

    contest = Contest(pictures, training.poems, pool, load_paragraphs(run))
    judges = Discriminators(vocabulary, pictures.shape[1]).to(device)

    def loss_of(rows: list[int]) -> Tensor:
        return contest.loss(judges, pictures[rows], [poem for [poem] in start.write(list(pictures[rows]), 1)])

    batches = batched(range(len(pictures)), BATCH, DISCRIMINATOR_PASSES)
    optimise(trainable(judges), batches, loss_of, LEARNING_RATE, checkpoint("discriminators"), checkpoints=3)
    groups = batched(expanded, ADVERSARIAL_BATCH)[:ADVERSARIAL_STEPS]
    for name, share in PAIRING_SHARES.items():
        adversary = Adversary(judges, contest, share)
        poets[name] = reinforce(start, groups, adversary, OBJECTIVE, ADVERSARIAL_RATE, checkpoint(f"poet-{name}"), 1)

    written = {name: [poem for [poem] in poet.write(list(test_pictures), 1)] for name, poet in poets.items()}
    trained_on = [group.references[0].text for group in expanded]
    (run.out / "i2p.json").write_text(json.dumps({"written": written, "trained on": trained_on}))
    weightfile.save(run.output("discriminators"), judges.state_dict(), run.models.embedder, vocabulary=vocabulary)
    own, other = (judges.eval().reward(test_pictures.roll(shift, 0), test.poems, 1.0) for shift in (0, 1))
    return {
        "expanded pairs": len(expanded),
        "Dm prefers a test poem's own picture": float((own > other).float().mean()),
    }
