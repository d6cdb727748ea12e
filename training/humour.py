"""The laugh detector's recipe: BCSI on sitcoms and written chats, then its calibration on unseen chats."""

import functools
from collections.abc import Sequence

import torch

from deadpan.inference import weightfile
from deadpan.training import calibration, dialogues
from deadpan.training.cnn_lstm import CnnLstm
from deadpan.training.dialogues import Dialogue
from deadpan.training.loop import optimise, trainable
from deadpan.training.punchlines import Learner, batches_of, contest, loss_for, texts_of
from deadpan.training.recipe import Run

LANGUAGES = ("English", "Chinese")
DEV_EVERY = 8
CALIBRATION_EVERY = 5
RATED_JOKES = 2000
BASELINE_PASSES, BASELINE_RATE = 4, 2e-3


def _split(some: Sequence[Dialogue], every: int) -> tuple[list[Dialogue], list[Dialogue]]:
    return [one for index, one in enumerate(some) if index % every], list(some[::every])


def _baseline(run: Run, learner: Learner, sitcoms: Sequence[Dialogue]) -> CnnLstm:
    torch.manual_seed(0)
    model, batches = CnnLstm(learner.encoder, sitcoms).to(run.runtime.device), batches_of([sitcoms] * BASELINE_PASSES)
    checkpoint = run.scratch("cnn-lstm", (run.models.dialogue, batches))
    optimise(trainable(model), batches, lambda batch: loss_for(model(batch), batch), BASELINE_RATE, checkpoint, 1)
    return model.eval()


def train(run: Run) -> dict[str, float]:
    threads = dialogues.slack(run)
    ccl = {language: _split(dialogues.ccl2020(run, language, "train"), DEV_EVERY) for language in LANGUAGES}
    contest_set = [dialogue for training_set, _ in ccl.values() for dialogue in training_set]
    written, unseen = _split(dialogues.written_conversations(run), CALIBRATION_EVERY)
    # A real chat runs from one subject into the next.
    run_together = list(map(Dialogue.followed_by, written[::2], reversed(written[1::2])))
    groundwork = [*dialogues.sitcoms(run), *dialogues.rated_jokes(run)[:RATED_JOKES], *dialogues.written_lines(run)]
    batches = batches_of([groundwork, contest_set + run_together, contest_set + written])
    learner = Learner(run)
    learner.learn(batches, run.scratch("bcsi", (run.models.dialogue, list(map(texts_of, batches)))))

    real, made_up = ([calibration.read(learner, dialogue) for dialogue in some] for some in (threads, unseen))
    weights, figures = calibration.fit(real, made_up, learner.encoder.width)
    weights |= {f"bcsi.{name}": value for name, value in learner.bcsi.state_dict().items()}
    weightfile.save(run.output("humour"), weights | learner.adapters.export(), run.models.dialogue)

    baseline = _baseline(run, learner, contest_set)
    for language, (_, dev) in ccl.items():
        enter = functools.partial(contest, dev=dev, test=dialogues.ccl2020(run, language, "test"))
        scores = enter(lambda batch: learner.logits(batch) | {"CNN-LSTM": baseline(batch)})
        figures |= {f"{language}: {name}": value for name, value in scores.items()}
    return figures
