"""Rounds rows of numbers to bytes, in one compiled pass where torch would take eight.

Transformers carry a few huge activations, which would use up the whole 8-bit range. Rotating a layer's inputs and
weights in the same way spreads those over their neighbours and leaves the product unchanged.
"""

import contextlib

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
ROTATIONS = 4
"""Each spreads a value over four times as many."""
HALF, SMALLEST_PEAK = np.float32(0.5), np.float32(1e-20)

compiled = numba.njit(nogil=True, error_model="numpy")


@compiled
def _rotate(row: Floats, into: Floats) -> None:
    """A Hadamard matrix of four, on the row's quarters. Interleaving the results gives the next round new partners."""
    quarter = len(row) // 4
    for at in range(quarter):
        a, b, c, d = row[at], row[quarter + at], row[2 * quarter + at], row[3 * quarter + at]
        into[4 * at], into[4 * at + 1] = HALF * ((a + b) + (c + d)), HALF * ((a - b) + (c - d))
        into[4 * at + 2], into[4 * at + 3] = HALF * ((a + b) - (c + d)), HALF * ((a - b) - (c - d))
    for at in range(4 * quarter, len(row)):
        into[at] = row[at]


@compiled
def _peak(row: Floats) -> np.float32:
    """Without their signs, floats sort as their bits do, and only an integer maximum is vectorised."""
    bits, highest = row.view(np.int32), np.int32(0)
    for at in range(len(bits)):
        highest = max(highest, np.int32(bits[at] & 0x7FFFFFFF))
    return max(np.int32(highest).view(np.float32), SMALLEST_PEAK)


@compiled
def to_bytes(rows: Floats, limit: int, zero: int) -> tuple[NDArray[np.uint8], Floats]:
    """Rotate each row and fit it to `zero` ± `limit`, modulo 256. Return the bytes, and what one step is worth."""
    rounded, scales = np.empty(rows.shape, np.uint8), np.empty((len(rows), 1), np.float32)
    turned, spare = np.empty(rows.shape[1], np.float32), np.empty(rows.shape[1], np.float32)
    for index in range(len(rows)):
        _rotate(rows[index], turned)
        for _ in range(ROTATIONS - 1):
            _rotate(turned, spare)
            turned, spare = spare, turned
        scales[index, 0] = _peak(turned) / limit
        row, stretch = rounded[index], np.float32(1) / scales[index, 0]
        for at in range(len(row)):
            row[at] = np.int32(np.rint(turned[at] * stretch)) + zero
    return rounded, scales


with contextlib.suppress(RuntimeError):  # With no folder to write in, each start spends a second compiling.
    to_bytes.enable_caching()
