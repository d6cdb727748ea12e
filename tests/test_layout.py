import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FORBIDDEN = {
    "adapters": ("deadpan.training", "torch"),
    "bot": ("deadpan.adapters", "deadpan.training", "torch", "discord", "telegram", "aiohttp"),
    "inference": ("deadpan.adapters", "deadpan.bot", "deadpan.training"),
    "training": ("deadpan.adapters", "deadpan.bot"),
}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module or ""


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_imports_run_one_way(folder):
    imported = {name for path in (ROOT / folder).rglob("*.py") for name in imports_of(path)}
    assert not [name for name in imported if name.startswith(FORBIDDEN[folder])]


def test_the_bots_own_process_never_imports_torch():
    code = "import sys, deadpan.adapters.run, deadpan.adapters.batch; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_shipped_weights_fit_their_budget():
    assert sum(path.stat().st_size for path in (ROOT / "inference/weights").iterdir()) <= 40 * 2**20
