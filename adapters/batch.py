"""The commands that answer files: a line of output for each input, in order."""

import argparse
import asyncio
import io
import json
import sys
import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from deadpan.adapters.card_files import prepare_folder, save_card
from deadpan.adapters.threads import MAX_LINES_BYTES, Thread, read_threads
from deadpan.bot.assembly import choose_inference
from deadpan.bot.card import draw_card
from deadpan.bot.commands import check_argument
from deadpan.bot.memory import MAX_TEXT_LENGTH
from deadpan.bot.ranking import Ranking, rank
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import (
    MAX_PICTURE_BYTES,
    Feature,
    PoemRequest,
    Refusal,
    RoastRequest,
    RunningInference,
    TagsRequest,
)


@dataclass(frozen=True)
class Answer:
    fields: dict[str, Any]
    for_people: str


def _refused(file: str, cause: Exception) -> Answer:
    reason = (cause.strerror if isinstance(cause, OSError) else None) or str(cause)
    return Answer({"file": file, "error": reason}, f"deadpan: {file}: {reason}")


def _milliseconds_since(start: float) -> float:
    return round((time.perf_counter() - start) * 1000, 1)


async def _answer_picture(file: str, arguments: argparse.Namespace, models: RunningInference) -> Answer:
    with Path(file).open("rb") as stream:
        picture = stream.read(MAX_PICTURE_BYTES + 1)
    await models.start()  # Only now, so that a mistyped path is refused at once.
    start = time.perf_counter()
    fields: dict[str, Any]
    if arguments.command == "tags":
        tags = await models.tags(TagsRequest([picture], arguments.text[:MAX_TEXT_LENGTH], arguments.k))
        fields, shown = {"tags": tags}, " ".join(tags)
    else:
        request = (
            PoemRequest(picture, arguments.form, check_argument(arguments.theme), arguments.seed)
            if arguments.command == "poem"
            else RoastRequest(
                picture,
                arguments.text[:MAX_TEXT_LENGTH],
                check_argument(arguments.target),
                arguments.heat,
                arguments.seed,
            )
        )
        shown = (await models.write(request))[0]
        fields = {"text": shown}
        if arguments.command == "poem" and arguments.card:
            path = save_card(await asyncio.to_thread(draw_card, picture, shown), arguments.card, Path(file))
            fields["card"] = str(path)
            shown += f"\n\nCard: {path}"
    if len(arguments.pictures) > 1:
        shown = f"{file}:\n{shown}\n" if "\n" in shown else f"{file}: {shown}"
    return Answer({"file": file, **fields, "ms": _milliseconds_since(start)}, shown)


async def _answer_pictures(arguments: argparse.Namespace, models: RunningInference) -> AsyncIterator[Answer]:
    for file in arguments.pictures:
        try:
            yield await _answer_picture(file, arguments, models)
        except (Refusal, OSError) as cause:
            yield _refused(file, cause)


def _describe_winner(thread: Thread, ranking: Ranking) -> str:
    line = f"{thread.id}: nothing was funny"
    if ranking.funny:
        winner = thread.messages[ranking.funny[0]]
        line = (
            f"{thread.id}: [{ranking.funny[0]}] {winner.author.name}: {' '.join(winner.text.split()) or '(a picture)'}"
        )
    # A member's text must not drive the terminal.
    return "".join(character if character.isprintable() else " " for character in line)


def _threads_in(file: str) -> Iterator[Thread | Refusal]:
    try:
        with Path(file).open("rb") as opened:
            stream = opened if opened.seekable() else io.BytesIO(opened.read(MAX_LINES_BYTES + 1))
            size = stream.seek(0, io.SEEK_END)
            with tqdm(total=size, unit="B", unit_scale=True, leave=False, disable=None) as progress:
                for thread in read_threads(stream):
                    yield thread
                    progress.update(stream.tell() - progress.n)
    except OSError as error:
        yield Refusal(error.strerror)


async def _answer_threads(file: str, models: RunningInference) -> AsyncIterator[Answer]:
    for thread in _threads_in(file):
        try:
            if isinstance(thread, Refusal):
                raise thread
            await models.start()
            start = time.perf_counter()
            ranking = await rank(thread.messages, models)
        except Refusal as cause:
            yield _refused(file, cause)
        else:
            fields = {"id": thread.id, "ranking": ranking.order, "flagged": ranking.flagged}
            yield Answer(fields | {"ms": _milliseconds_since(start)}, _describe_winner(thread, ranking))


async def answer_files(arguments: argparse.Namespace, settings: ModelSettings) -> int:
    if arguments.command == "poem" and arguments.card:
        prepare_folder(arguments.card)
    features: dict[str, Feature] = {"roast": "write", "poem": "write", "tags": "tags", "funniest": "humour"}
    models = choose_inference(settings, [features[arguments.command]])
    is_threads = arguments.command == "funniest"
    status = 0
    try:
        async for answer in (
            _answer_threads(arguments.file, models) if is_threads else _answer_pictures(arguments, models)
        ):
            refused = "error" in answer.fields
            status |= refused
            with tqdm.external_write_mode():
                if arguments.json:
                    print(json.dumps(answer.fields), flush=True)
                else:
                    print(answer.for_people, file=sys.stderr if refused else sys.stdout, flush=True)
    finally:
        await models.close()
    return status
