"""The humour sets, each as dialogues whose messages answer some of BCSI's questions."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Self

import torch
from torch import Tensor

from deadpan.inference.bcsi import QUESTIONS
from deadpan.inference.types import Line
from deadpan.training.recipe import CORPUS, Run, read_json_lines, read_table

CCL_FILES = {
    ("English", "train"): ("en_train.csv", "utf-8"),
    ("Chinese", "train"): ("cn_train.csv", "utf-8"),
    ("English", "test"): ("en_data_with_label.csv", "cp1252"),
    ("Chinese", "test"): ("zh_data_with_label.csv", "gb18030"),
}
# The English training file holds control characters where Windows-1252 punctuation was meant.
MEANT = {code: bytes([code]).decode("cp1252", "ignore") for code in range(0x80, 0xA0)}
STRAIGHT = str.maketrans("‘’“”", "''\"\"")


@dataclass(frozen=True)
class Dialogue:
    lines: Sequence[Line]
    answers: dict[str, Sequence[bool]] = field(repr=False)

    @classmethod
    def of(cls, speakers: Sequence[str], texts: Sequence[str], **answers: Sequence[bool]) -> Self:
        numbers = {speaker: number for number, speaker in enumerate(dict.fromkeys(speakers))}
        return cls([Line(numbers[speaker], text) for speaker, text in zip(speakers, texts, strict=True)], answers)

    def labels(self) -> Tensor:
        """[message, question], with NaN where the set does not say."""
        unknown = [math.nan] * len(self.lines)
        return torch.tensor([self.answers.get(question, unknown) for question in QUESTIONS], dtype=torch.float).T

    def followed_by(self, other: Self) -> Self:
        answers = {question: [*said, *other.answers[question]] for question, said in self.answers.items()}
        return type(self)([*self.lines, *other.lines], dict(answers))

    def pieces(self, longest: int) -> Iterator[Self]:
        size = math.ceil(len(self.lines) / math.ceil(len(self.lines) / longest))
        for part in (slice(start, start + size) for start in range(0, len(self.lines), size)):
            yield type(self)(self.lines[part], {question: said[part] for question, said in self.answers.items()})


def ccl2020(run: Run, language: str, split: str) -> list[Dialogue]:
    name, encoding = CCL_FILES[language, split]
    talk, text = ("Dialogue_id", "Sentence") if split == "train" else ("D_ID", "Utterance")
    table = read_table(run.dataset(f"humour/ccl2020/{name}"), encoding=encoding)
    return [
        Dialogue.of(
            [row["Speaker"] for row in rows],
            [row[text].translate(MEANT).translate(STRAIGHT) for row in rows],
            punchline=[row["Label"] == "1" for row in rows],
        )
        for rows in [list(rows) for _, rows in groupby(table, lambda row: row[talk])][: run.limit]
    ]


def sitcoms(run: Run) -> list[Dialogue]:
    """An episode each. A turn is a punchline if the laugh track starts during it."""
    episodes = []
    for path in sorted(run.dataset("humour/sitcom-laughs").glob("*/*.merged"))[: run.limit]:
        turns = [turn.splitlines() for turn in re.split(r"(?m)^# ", path.read_text("utf-8", "ignore"))[1:]]
        texts = [" ".join(line for line in turn[1:] if not re.fullmatch(r"[\d.]+|\*\*LOL\*\*", line)) for turn in turns]
        episodes.append(Dialogue.of([turn[0] for turn in turns], texts, punchline=["**LOL**" in t for t in turns]))
    return episodes


def rated_jokes(run: Run) -> list[Dialogue]:
    rows = read_table(run.dataset("humour/hahackathon/hahackathon_train.csv"))[: run.limit]
    return [Dialogue.of([""], [row["text"]], punchline=[row["is_humor"] == "1"]) for row in rows]


def slack(run: Run) -> list[Dialogue]:
    threads = [thread["messages"] for thread in read_json_lines(run.dataset("humour/foc-slack/threads.jsonl"))]
    return [
        Dialogue.of([m["speaker"] for m in thread], [m["text"] for m in thread], joke=[m["laughs"] > 0 for m in thread])
        for thread in threads[: run.limit]
    ]


def written_lines(run: Run) -> list[Dialogue]:
    rows = read_table(CORPUS / "chat-lines.tsv", "\t")[: run.limit]
    return [
        Dialogue.of([""], [row["text"]], grave=[row["kind"] == "grave"], punchline=[row["kind"] == "joke"])
        for row in rows
    ]


def written_conversations(run: Run) -> list[Dialogue]:
    dialogues = []
    for row in read_json_lines(*sorted(CORPUS.glob("conversations/*.jsonl")))[: run.limit]:
        marks, texts = zip(*(line.split(": ", 1) for line in row["lines"]), strict=True)
        answers = {
            "joke": ["*" in mark for mark in marks],
            "grave": ["!" in mark for mark in marks],
            "solemn": [row["kind"] == "serious"] * len(marks),
        }
        dialogues.append(Dialogue.of([mark.rstrip("*!") for mark in marks], texts, **answers))
    return dialogues
