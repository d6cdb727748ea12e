"""The writer's first stage: one adapter for roasts and poems, by cross-entropy on the corpus."""

import functools

import torch

from deadpan.inference.drafter import reply_in
from deadpan.inference.originality import fingerprints
from deadpan.training.examples import is_held_out, load_rounds, load_verse
from deadpan.training.loop import batched, optimise
from deadpan.training.policy import Objective, policy_loss
from deadpan.training.pupil import Pupil
from deadpan.training.recipe import Run

LEARNING_RATE = 7e-4
LATER_LEARNING_RATE = 4e-4
SCENES_PER_STEP = 3
ROUND_WITH_VERSE = 3


def train(run: Run) -> dict[str, float]:
    rounds = load_rounds()
    rounds[ROUND_WITH_VERSE - 1] += load_verse(run)
    pupil = Pupil(run)
    loss_of = functools.partial(policy_loss, pupil, objective=Objective())
    seen: list[list[int]] = []
    for number, corpus in enumerate(rounds, 1):
        # One pass: new examples teach more than a second look at old ones, for the same time.
        batches = batched([group for group in corpus if not is_held_out(group.source)][: run.limit], SCENES_PER_STEP)
        seen += [pupil.lay_out(group.source, group.references)[0] for batch in batches for group in batch]
        rate = LEARNING_RATE if number == 1 else LATER_LEARNING_RATE
        optimise(pupil.adapters.parameters, batches, loss_of, rate, run.scratch("writer", (run.models.writer, seen)))

    replies = [reply_in(one.cue + one.text) for corpus in rounds for group in corpus for one in group.references]
    known = {mark for reply in replies for mark in fingerprints(reply)}
    pupil.save("imitator", {"corpus": torch.tensor(sorted(known), dtype=torch.int32)})
    with torch.no_grad():
        loss = loss_of([group for group in rounds[-1] if is_held_out(group.source)][: run.limit])
    return {"held-out loss": float(loss), "tokens": sum(map(len, seen))}
