import pickle
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from deadpan.inference.types import SetupError
from deadpan.training.data import hashtags
from deadpan.training.data.catalogue import catalogue
from deadpan.training.data.indexes import held_out_photos, numbered_ids
from tests.data.made_up import REPOSITORIES

ROOT = Path(__file__).parents[2]
HATECHECK, HATECHECK_UPSTREAM = "sarcasm/hatecheck", "paul-rottger/hatecheck-data"
MVSA, MVSA_UPSTREAM = "hashtags/mvsa-single", "liyunfan1223/multimodal-sentiment-analysis"


def test_a_failure_spares_the_other_sets_and_a_rerun_asks_only_for_what_is_missing(hub, tmp_path):
    hub.refuses = lambda path, body: "headacheboy" in path
    with pytest.raises(SetupError, match=r"(?s)1 of 2 data sets.*sarcasm/mmsd2: git could not fetch .*headache.*503"):
        hub.fetch(tmp_path, "sarcasm/mmsd2", HATECHECK)
    assert [path.name for path in (tmp_path / "sarcasm").iterdir()] == ["hatecheck"]

    hub.asked, hub.refuses = set(), lambda path, body: False
    assert hub.fetch(tmp_path, "sarcasm/mmsd2", HATECHECK) == {"fetched": 1, "skipped": 1}
    assert hub.asked == {"headacheboy/data-of-multimodal-sarcasm-detection"}


def test_a_server_that_fails_after_sending_the_commit_leaves_no_set(hub, tmp_path):
    hub.refuses = lambda path, body: b"want" in body and b"deepen" not in body
    with pytest.raises(SetupError, match="git could not fetch"):
        hub.fetch(tmp_path, MVSA)
    assert not (tmp_path / MVSA).exists()


def test_an_interrupted_conversion_leaves_no_set_and_resumes_without_downloading(hub, tmp_path, monkeypatch):
    def interrupted(out, source):
        (out / "half").touch()
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(hashtags, "mvsa", interrupted)
        hub.fetch(tmp_path, MVSA)
    assert not (tmp_path / MVSA).exists()

    hub.asked.clear()
    hub.fetch(tmp_path, MVSA)
    assert (hub.asked, [path.name for path in (tmp_path / MVSA).iterdir()]) == (set(), ["data"])


def test_unwanted_files_are_never_sent(hub, tmp_path):
    hub.publish(HATECHECK_UPSTREAM, {"test_suite_cases.csv": "a\r\n", "big": random.Random(0).randbytes(100_000)})
    hub.fetch(tmp_path, HATECHECK)
    assert (tmp_path / HATECHECK / "test_suite_cases.csv").read_bytes() == b"a\r\n"
    assert hub.sent < 10_000


def test_a_local_copy_is_left_alone_but_an_empty_folder_is_filled(hub, tmp_path):
    (tmp_path / MVSA / "data").mkdir(parents=True)
    (tmp_path / HATECHECK).mkdir(parents=True)
    assert hub.fetch(tmp_path, MVSA, HATECHECK) == {"fetched": 1, "skipped": 1}
    assert hub.asked == {HATECHECK_UPSTREAM}


@pytest.mark.parametrize(
    ("name", "repository", "files", "reason"),
    [
        (HATECHECK, HATECHECK_UPSTREAM, {"moved.csv": "a"}, "has no test_suite_cases.csv"),
        (MVSA, MVSA_UPSTREAM, {"data/1.txt": "#soup", "data/1.jpg": "?"}, "no readable hashtags/mvsa-single/data/1"),
        ("humour/foc-slack", "akkartik/foc-archive", {"input/a/1.json": "[{"}, "not in the expected format"),
    ],
)
def test_a_wrong_upstream_is_explained(hub, tmp_path, name, repository, files, reason):
    hub.publish(repository, files)
    with pytest.raises(SetupError, match=f"{name}: .*{reason}"):
        hub.fetch(tmp_path, name)
    assert not (tmp_path / name).exists()


def test_a_pickle_cannot_run_code(hub, tmp_path):
    class Trap:
        def __reduce__(self):
            return open, (str(tmp_path / "sprung"), "w")

    hub.publish("flamenlp/TURBO", REPOSITORIES["flamenlp/TURBO"] | {"Dataset/D_val.pkl": pickle.dumps(Trap())})
    with pytest.raises(SetupError, match=r"refused to load _?io\.open"):
        hub.fetch(tmp_path, "sarcasm/more-plus")
    assert not (tmp_path / "sprung").exists()


def test_a_file_in_place_of_the_folder_or_no_git_is_explained(hub, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    with pytest.raises(SetupError, match="Cannot write to"):
        hub.fetch(tmp_path / "file", HATECHECK)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SetupError, match="needs git"):
        hub.fetch(tmp_path, HATECHECK)


def test_the_shipped_indexes_are_whole():
    photos = held_out_photos()
    assert (len(photos["dev"]), len(photos["test"]), len({*photos["dev"], *photos["test"]})) == (100, 100, 200)
    assert len(set(numbered_ids("multim-poem").values())) == 6333
    assert {len(tweet) for tweet in numbered_ids("msti").values()} == {18}


def test_every_set_that_a_recipe_names_is_pinned_and_credited():
    code = "".join(path.read_text("utf-8") for path in (ROOT / "training").glob("*.py"))
    named = set(re.findall(r'"((?:hashtags|humour|photos|poems|sarcasm)/[\w-]+)[/"]', code))
    assert named and named <= {one.name for one in catalogue()}
    page = (ROOT / "docs/data.md").read_text("utf-8")
    for one in catalogue():
        [row] = [line for line in page.splitlines() if line.startswith(f"| `{one.name}`")]
        assert all(re.fullmatch("[0-9a-f]{40}", up.commit) and up.repository in row for up in one.upstreams)


def test_fetching_imports_no_torch():
    code = "import sys, deadpan.training.data; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
