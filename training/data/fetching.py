"""Makes each missing set out of sight, then moves it into place, so a set that exists is whole."""

import contextlib
import logging
import pickle
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile

from deadpan.inference.types import SetupError
from deadpan.training.data.catalogue import DataSet, catalogue
from deadpan.training.data.indexes import held_out_photos

log = logging.getLogger(__name__)
WORK = ".fetching"


def fetch(folder: Path, base_url: str = "https://github.com") -> dict[str, float]:
    """Counts the sets fetched and skipped. Sets that fail are named in one SetupError, after the rest are done."""
    if not shutil.which("git"):
        raise SetupError("Fetching the data sets needs git. Install it, or give a local copy with --data.")
    try:
        _write_photo_lists(folder)
    except OSError as error:
        raise SetupError(f"Cannot write to {folder}: {error.strerror}.") from None
    sets, failures = catalogue(), []
    missing = [one for one in sets if not any((folder / one.name).glob("*"))]
    for one in missing:
        log.info("Fetching %s", one.name)
        try:
            _make(one, folder, base_url)
        except (SetupError, OSError) as error:
            failures.append(f"{one.name}: {error}")
        except (ValueError, LookupError, TypeError, EOFError, BadZipFile, pickle.UnpicklingError) as error:
            failures.append(f"{one.name}: its files are not in the expected format ({error!r})")
    with contextlib.suppress(OSError):  # It still holds the downloads of any set that failed.
        (folder / WORK).rmdir()
    if failures:
        summary = f"{len(failures)} of {len(sets)} data sets could not be fetched. Run this again to retry only those."
        raise SetupError("\n  ".join([summary, *failures]))
    return {"fetched": len(missing), "skipped": len(sets) - len(missing)}


def _make(data_set: DataSet, folder: Path, base_url: str) -> None:
    work, target = folder / WORK / Path(data_set.name).name, folder / data_set.name
    work.mkdir(parents=True, exist_ok=True)
    downloads = [upstream.download(work, base_url) for upstream in data_set.upstreams]
    with TemporaryDirectory(dir=work) as staging:
        made = Path(staging, data_set.name)
        made.mkdir(parents=True)
        data_set.convert(made, *downloads)
        for photo in (photo for photos in held_out_photos().values() for photo in photos):
            if photo.startswith(f"{data_set.name}/") and not Path(staging, photo).exists():
                raise SetupError(f"its upstream gave no readable {photo}, which evaluation needs")
        target.parent.mkdir(exist_ok=True)
        made.rename(target)
    shutil.rmtree(work, ignore_errors=True)


def _write_photo_lists(folder: Path) -> None:
    for split, photos in held_out_photos().items():
        if not (path := folder / f"photos/{split}.txt").exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.with_suffix(".partial").write_text("".join(f"{photo}\n" for photo in photos))
            path.with_suffix(".partial").replace(path)
