"""Real photos through the real default models, by way of the installed command."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import skimage.data

from deadpan.inference.forms import keeps_form
from tests.adapters.discord.fake import FakeDiscord
from tests.adapters.discord.model import User
from tests.adapters.page.driver import Tab, chromium, find_chromium
from tests.adapters.telegram.fake_server import FakeTelegram

# The first of these downloads the backbones.
pytestmark = pytest.mark.timeout(3600)

DEADPAN = str(Path(sys.executable).with_name("deadpan"))
CAT, COFFEE = (str(Path(skimage.data.data_dir) / name) for name in ("chelsea.png", "coffee.png"))


@pytest.fixture
def host_folder(tmp_path):
    """Another bot's folder, whose files must not be mistaken for Deadpan's."""
    for name in ("bot.py", "inference.py", "config.toml"):
        (tmp_path / name).write_text("raise SystemExit('the wrong file was read')")
    return tmp_path


def deadpan(folder, *arguments):
    result = subprocess.run([DEADPAN, *arguments, "--json"], cwd=folder, capture_output=True, text=True)
    assert "Traceback" not in result.stderr
    return result.returncode, [json.loads(line) for line in result.stdout.splitlines()]


def test_roast_answers_each_file_in_order(host_folder):
    status, lines = deadpan(host_folder, "roast", CAT, "bot.py", "absent.jpg", COFFEE, CAT, "--seed", "1")
    cat, script, absent, coffee, cat_again = lines
    assert status == 1
    assert [list(line) for line in (cat, script)] == [["file", "text", "ms"], ["file", "error"]]
    assert "isn't a picture" in script["error"]
    assert absent == {"file": "absent.jpg", "error": "No such file or directory"}
    assert cat["text"] == cat_again["text"] != coffee["text"]
    assert any(word in coffee["text"].lower() for word in ("coffee", "espresso", "cup", "spoon", "saucer"))


def test_a_haiku_scans(host_folder):
    status, [poem] = deadpan(host_folder, "poem", CAT, "--form", "haiku", "--seed", "1")
    assert status == 0
    assert keeps_form(poem["text"], "haiku")


def test_tags_fit_the_picture_and_skip_what_the_post_has(host_folder):
    status, [cat, coffee] = deadpan(host_folder, "tags", CAT, COFFEE, "-k", "3", "--text", "morning #espresso")
    assert status == 0
    assert len(cat["tags"]) <= 3
    assert any("Cat" in tag for tag in cat["tags"])
    assert any("Coffee" in tag for tag in coffee["tags"])
    assert "#Espresso" not in coffee["tags"]


def test_funniest_flags_a_joke_and_never_bad_news(host_folder):
    def thread(id, line):
        texts = ["How is everyone doing?", line, "Is the meeting still at three?"]
        messages = [{"speaker": speaker, "text": text} for speaker, text in zip("ABC", texts, strict=True)]
        messages[1]["laughs"] = 2
        return json.dumps({"id": id, "messages": messages})

    joke = thread("joke", "I told my plants a joke. They were rooted to the spot.")
    grief = thread(2, "My father passed away this morning and I don't know what to do.")
    (host_folder / "threads.jsonl").write_text(f"{joke}\n{grief}\n")
    status, lines = deadpan(host_folder, "funniest", "threads.jsonl")
    assert status == 0
    assert [list(line) for line in lines] == [["id", "ranking", "flagged", "ms"]] * 2
    assert [(line["id"], line["flagged"]) for line in lines] == [("joke", 1), (2, None)]
    assert [line["ranking"].index(1) for line in lines] == [0, 2]


@pytest.mark.skipif(not find_chromium() and not os.environ.get("CI"), reason="needs Chromium on PATH")
async def test_one_command_serves_the_page_and_both_platforms(host_folder):
    photo = Path(CAT).read_bytes()
    async with FakeDiscord() as discord, FakeTelegram() as telegram, chromium() as browser:
        (host_folder / "deadpan.toml").write_text(
            f"""
            bot = {{database = "deadpan.db", key_file = "key"}}
            page = {{port = 0, open_browser = false}}
            discord = {{api_url = "{discord.settings.api_url}", gateway_url = "{discord.settings.gateway_url}"}}
            telegram = {{api_url = "{telegram.url}"}}
            """
        )
        process = await asyncio.create_subprocess_exec(
            *(DEADPAN, "run", "--config", "deadpan.toml"),
            cwd=host_folder,
            env=os.environ | {"DISCORD_TOKEN": discord.token, "TELEGRAM_TOKEN": telegram.token},
            stdout=subprocess.PIPE,
        )
        try:
            url = (await process.stdout.readline()).decode().split()[-1]
            tab = await Tab.open(browser, url, seconds=120)
            assert "Another" in await (await tab.reply_to(tab.drop(photo))).inner_text()

            asked = await discord.slash(User("ann"), discord.general, "tags", picture=discord.file("cat.png", photo))
            assert "Cat" in (await asked.answer(seconds=120)).text

            group = telegram.group()
            group.photo(telegram.user("Ann"), photo, "/poem")
            assert keeps_form((await group.next_reply(120)).text, "free")
        finally:
            process.send_signal(signal.SIGTERM)
            assert await process.wait() == 0
        assert not discord.violations
