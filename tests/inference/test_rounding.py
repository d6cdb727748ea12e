import os
import subprocess
import sys

import numpy as np
import pytest

from deadpan.inference.rounding import to_bytes


def through_bytes(rows, zero):
    rounded, scales = to_bytes(rows, 127, zero)
    return (rounded - np.uint8(zero)).view(np.int8) * scales


@pytest.mark.parametrize("width", [1, 3, 30, 64, 960, 2048])
def test_the_product_survives_at_any_width(width):
    inputs, weight = np.random.default_rng(width).standard_normal((2, 20, width), np.float32)
    exact, rough = inputs @ weight.T, through_bytes(inputs, 128) @ through_bytes(weight, 0).T
    assert np.linalg.norm(rough - exact) / np.linalg.norm(exact) < 0.02


def test_a_huge_activation_does_not_drown_the_others():
    inputs, weight = np.random.default_rng(0).standard_normal((2, 20, 2048), np.float32)
    inputs[:, 7], weight[:, 7] = 300, 0  # Unrotated, most of the others would round to zero.
    exact, rough = inputs @ weight.T, through_bytes(inputs, 128) @ through_bytes(weight, 0).T
    assert np.linalg.norm(rough - exact) / np.linalg.norm(exact) < 0.1


def test_a_row_of_zeros_stays_zero():
    assert not through_bytes(np.zeros((1, 64), np.float32), 128).any()


def test_it_runs_with_nowhere_to_keep_the_compiled_code():
    code = "from deadpan.inference.rounding import *; print(to_bytes(np.ones((1, 1), 'f'), 63, 0)[0].item())"
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    assert subprocess.check_output([sys.executable, "-c", code], env=os.environ | nowhere, text=True) == "63\n"
