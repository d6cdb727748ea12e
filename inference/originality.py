"""Recognises text that repeats the training corpus, without shipping the corpus."""

import re
import zlib

RUN_LENGTH = 8


def words_of(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+(?:'[a-z]+)?", text.lower().replace("’", "'"))


def fingerprints(text: str, run_length: int = RUN_LENGTH, *, whole: bool = True) -> set[int]:
    """A 31-bit hash of each run of words, or of a whole text that is shorter than one."""
    words = words_of(text)
    runs = (words[start : start + run_length] for start in range(max(len(words) - run_length + 1, int(whole))))
    return {zlib.crc32(" ".join(run).encode()) >> 1 for run in runs}
