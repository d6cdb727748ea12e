"""The model process: reads a batch of requests, writes their answers, and ends when its parent does."""

import gc
import logging
import os
import pickle
import queue
import signal
import sys
import threading
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from PIL import Image

from deadpan.inference.errors import log_failure
from deadpan.inference.frames import HEADER, pack
from deadpan.inference.types import Answer, Refusal, Request, SetupError

if TYPE_CHECKING:
    from deadpan.inference.engine import Engine

log = logging.getLogger("deadpan.inference.worker")
SWEEP_SECONDS = 60


def listen(inbox: queue.SimpleQueue[Any]) -> None:
    with os.fdopen(os.dup(sys.stdin.fileno()), "rb") as pipe:
        while header := pipe.read(HEADER.size):
            inbox.put(pickle.loads(pipe.read(*HEADER.unpack(header))))
    os._exit(0)  # Even in the middle of a request: nobody is left to answer.


def answer(engine: "Engine", requests: Sequence[Request]) -> list[Answer]:
    try:
        return engine.answer(requests)
    except Exception as error:
        log_failure(log, "A model failed", error)
    if len(requests) == 1:
        return [Refusal("My models tripped over that one. Try again, or try another.")]
    return [answer(engine, [request])[0] for request in requests]  # One bad request must not fail the others.


def main() -> None:
    # Ctrl-C reaches the whole process group, and it is for the parent to decide when this one stops.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # A library's stray print must not corrupt the pipe.
    pipe = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    gc.disable()  # Importing and loading make many objects and little garbage.
    from deadpan.inference.backbones import quieten_transformers
    from deadpan.inference.engine import Engine

    quieten_transformers()
    warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # Deadpan has its own limit.

    def send(message: object) -> None:
        pipe.write(pack(message))
        pipe.flush()

    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=listen, args=[inbox], daemon=True).start()
    settings, features = inbox.get()
    try:
        engine = Engine(settings)
        engine.load(features)
    except SetupError as error:
        send(SetupError(str(error)))
        return
    gc.enable()
    send(engine.batch_size)
    while True:
        try:
            send(answer(engine, inbox.get(timeout=SWEEP_SECONDS)))
        except queue.Empty:
            engine.sweep()


if __name__ == "__main__":
    main()
