"""Two rounds of PPO, each on the previous stage's graded drafts, with ViSP's contrastive term."""

import functools
from collections.abc import Iterator

from torch import Tensor

from deadpan.inference import weightfile
from deadpan.inference.drafter import SAMPLING, reply_in
from deadpan.training.dip import load_dip, picture_words
from deadpan.training.graded import MEETS_RUBRIC, Grade, Row, lenient_grade, order_of, read_graded, strict_merit
from deadpan.training.judges import Labelled, ranking_figures
from deadpan.training.loop import batched, optimise
from deadpan.training.policy import Branch, Candidate, Group, Objective, policy_loss
from deadpan.training.pupil import Pupil
from deadpan.training.recipe import Run, checksum

LEARNING_RATE = 2.5e-4
SCENES_PER_STEP = 4
EACH_END = 3  # Middling drafts cost as much time as the best and the worst, and teach less.
JUDGE_SHARE, DIP_SHARE = 0.5, 0.2
# The clip is wide because all drafts are drawn before the first step. At the paper's weight, the contrastive term's
# gradient would swamp the others in a model this size.
OBJECTIVE = Objective(imitation=0.2, reward=1.0, contrast=0.01, anchor=0.02, clip=0.8)


def rewarded_groups(run: Run, stage: str, kind: str, grade: Grade, rewards: list[Tensor]) -> Iterator[Group[str]]:
    for (row, drafts), reward in zip(read_graded(run, stage, kind), rewards, strict=True):
        order, ranked, good = order_of(row), reward.argsort(descending=True).tolist(), grade(row) >= MEETS_RUBRIC
        best = [index for index in ranked[:EACH_END] if good[index]]
        worst = [index for index in ranked[::-1][: len(best) + 1] if not good[index]][:EACH_END]
        candidates = []
        for index in best + worst if best and worst else ():
            drawn = -drafts.surprisals[index, : drafts.spans[index, 1]]
            candidates.append(Candidate(Branch(order.cue, drafts.texts[index]), float(reward[index]), drawn, drawn))
        if candidates:
            yield Group(order.scene.prompt(), [candidates[0].branch], candidates)


def sarcasm_scores(run: Run, rows: list[Row]) -> list[Tensor]:
    dip = load_dip(run)
    return [dip.score(picture_words(row["scene"]), list(map(reply_in, row["drafts"]))) for row in rows]


def improve(run: Run, stage: str, grade: Grade, result: str) -> dict[str, float]:
    groups: list[Group[str]] = []
    figures: dict[str, float] = {}
    for kind in SAMPLING:
        labelled = Labelled.read(run, [stage], kind, grade)
        # The judge has seen many similar drafts, so it evens out the noise in a single grade.
        judged = zip(labelled.rows, labelled.cross_validate(), strict=True)
        rewards = [grade(row) + JUDGE_SHARE * scores for row, scores in judged]
        if kind == "roast":
            sarcasm = sarcasm_scores(run, labelled.rows)
            rewards = [reward + DIP_SHARE * scores for reward, scores in zip(rewards, sarcasm, strict=True)]
            figures |= ranking_figures(labelled.rows, sarcasm, f"DIP as the {stage}'s ranker")
        groups += rewarded_groups(run, stage, kind, grade, rewards)

    start, _ = weightfile.load(run.output(stage), run.models.writer)
    pupil = Pupil(run)
    pupil.adapters.restore(start)
    loss_of = functools.partial(policy_loss, pupil, objective=OBJECTIVE)
    checkpoint = run.scratch("reward", (checksum(run.output(stage)), [group.branches for group in groups]))
    optimise(pupil.adapters.parameters, batched(groups, SCENES_PER_STEP), loss_of, LEARNING_RATE, checkpoint)
    pupil.save(result, {"corpus": start["corpus"]})
    return figures | {f"the {stage}'s drafts": sum(len(group.candidates) for group in groups)}


def train(run: Run) -> dict[str, float]:
    """Lenient grades teach it to make sense. Strict ones, which few of the imitator's drafts meet, to be specific."""
    return improve(run, "imitator", lenient_grade, "apprentice") | improve(run, "apprentice", strict_merit, "writer")
