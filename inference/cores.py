"""Spreads work that is mostly single-threaded over the cores that torch may use."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")
MOST_THREADS = 4  # Each holds about 150 MB while it loads a block of the writer.


def across_cores(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    cores = torch.get_num_threads()
    threads = min(cores, MOST_THREADS)
    try:
        with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(cores // threads,)) as pool:
            return list(pool.map(work, items))
    finally:
        torch.set_num_threads(cores)
