"""Takes chosen files from one commit of a git repository."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from deadpan.inference.types import SetupError

SETTINGS = (
    "core.autocrlf=false",  # The same bytes on every system.
    "core.symlinks=false",  # A stranger's link must not lead to a local file.
    "credential.helper=",  # GitHub answers for a deleted repository by asking for a password.
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=300",
    "maintenance.auto=false",
)
ENVIRONMENT = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": ""}
# A git hook sets these, and they would aim every command at the user's own repository.
NOT_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


@dataclass(frozen=True)
class Upstream:
    repository: str
    commit: str
    root: str
    patterns: tuple[str, ...]
    """Globs under `root`, each of which must match a file."""

    def download(self, work: Path, base_url: str) -> Path:
        """A folder of the matching files. One that an earlier run finished in `work` is used again."""
        done = work / self.commit
        if not done.exists():
            with TemporaryDirectory(dir=work, ignore_cleanup_errors=True) as clone:
                self._check_out(Path(clone, "clone"), f"{base_url.rstrip('/')}/{self.repository}").rename(done)
        return done

    def _check_out(self, clone: Path, url: str) -> Path:
        clone.mkdir()
        paths = [Path("/", self.root, pattern).as_posix() for pattern in self.patterns]
        for command in (
            ["init", "--quiet", "--template="],
            ["remote", "add", "--", "origin", url],
            ["sparse-checkout", "set", "--no-cone", *paths],
            ["fetch", "--quiet", "--depth=1", "--filter=blob:none", "origin", self.commit],
            ["checkout", "--quiet", self.commit],
        ):
            if complaint := _git(clone, command):
                raise SetupError(f"git could not fetch {url} at {self.commit[:7]}: {complaint}")
        for pattern in self.patterns:
            if not any((clone / self.root).glob(pattern)):
                raise SetupError(f"{url} has no {Path(self.root, pattern)} at {self.commit[:7]}")
        (clone / ".git").rename(clone.with_name("git"))  # Leaves it behind, as it doubles the size.
        return clone / self.root


def _git(folder: Path, command: list[str]) -> str:
    """What went wrong, or nothing."""
    result = subprocess.run(
        ["git", *(word for setting in SETTINGS for word in ("-c", setting)), *command],
        cwd=folder,
        env={name: value for name, value in os.environ.items() if name not in NOT_INHERITED} | ENVIRONMENT,
        capture_output=True,
        text=True,
        errors="replace",
    )
    return (" ".join(result.stderr.split())[-300:] or "it was stopped") if result.returncode else ""
