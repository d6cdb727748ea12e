import asyncio
import io
import json
import logging
import subprocess
import sys
import tempfile
from urllib.parse import urlsplit

import aiohttp
import pytest

from deadpan.adapters.page import transcript, uploads
from deadpan.adapters.page.people import ADMIN
from deadpan.adapters.page.server import serve
from deadpan.bot.config import PageSettings
from deadpan.inference.types import MAX_PICTURE_BYTES, TOO_MANY_BYTES, SetupError
from tests.scripted import jpeg, until


class Client:
    def __init__(self, http, url):
        self.http, self.url = http, url

    async def post(self, text="", *files, persona="you", headers=None):
        form = aiohttp.FormData(default_to_multipart=True)
        form.add_field("post", json.dumps({"persona": persona, "text": text}))
        for file in files:
            form.add_field("picture", io.BytesIO(file), filename="a.html", content_type="text/html")
        async with self.http.post(self.url + "messages", data=form, headers=headers) as response:
            return response.status, await response.text()

    async def act(self, kind, entry, persona="you", **fields):
        action = {"type": kind, "entry": entry["id"], "persona": persona, **fields}
        async with self.http.post(self.url + "actions", json=action) as response:
            return response.status

    async def get(self, path="", **headers):
        async with self.http.get(self.url + path, headers=headers) as response:
            await response.read()
            return response

    async def entries(self):
        async with self.http.ws_connect(self.url + "events") as socket:
            await socket.receive_json()
            return (await socket.receive_json())["entries"]

    async def settled_entries(self):
        async with asyncio.timeout(10):
            while any(entry["working"] for entry in await self.entries()):
                await asyncio.sleep(0.02)
        return await self.entries()


@pytest.fixture
async def http():
    async with aiohttp.ClientSession() as http:
        yield http


@pytest.fixture
async def client(bot, http):
    async with serve(bot, PageSettings(port=0)) as url:
        yield Client(http, url)


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.invalid"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
        {"Host": "rebound.invalid", "Origin": "http://rebound.invalid"},
        {"Host": "127.0.0.1.rebound.invalid:8787"},
    ],
)
async def test_other_websites_are_refused(client, headers):
    assert (await client.get(**headers)).status == 403
    assert (await client.post("hello", headers=headers))[0] == 403
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        await client.http.ws_connect(client.url + "events", headers=headers)
    assert await client.entries() == []


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "localhost:9000", "Origin": "http://localhost:9000"},
        {"Host": "[::1]:8787"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
    ],
)
async def test_tunnels_and_links_reach_the_page_under_its_policy(client, headers):
    response = await client.get(**headers)
    assert response.status == 200
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]
    assert "unsafe" not in response.headers["Content-Security-Policy"]


async def test_beyond_loopback_every_path_needs_the_token(bot, http):
    async with serve(bot, PageSettings(host="0.0.0.0", port=0)) as url:
        parts = urlsplit(url)
        assert parts.hostname == "127.0.0.1" and len(parts.path) > 20
        assert (await Client(http, url).get(Host="my-laptop:8787")).status == 200
        assert (await Client(http, url).get(Origin="http://other.invalid")).status == 403
        for home in ("/", "/wrong/", "/é/", parts.path[:-2] + "/"):
            stranger = Client(http, f"http://{parts.netloc}{home}")
            for path in ("", "events", "static/main.js"):
                assert (await stranger.get(path)).status == 403
            assert (await stranger.post("hello"))[0] == 403


async def test_a_busy_port_names_its_setting(bot, client):
    with pytest.raises(SetupError, match=r"page\.port"):
        async with serve(bot, PageSettings(port=urlsplit(client.url).port)):
            pass


@pytest.mark.parametrize(
    ("data", "content_type"),
    [
        (jpeg(), "image/jpeg"),
        (b"GIF89a<script></script>", "image/gif"),
        (b"<svg xmlns='http://www.w3.org/2000/svg'><script/></svg>", "application/octet-stream"),
        (b"<!doctype html><script></script>", "application/octet-stream"),
        (b"", "application/octet-stream"),
    ],
    ids=["jpeg", "gif", "svg", "html", "empty"],
)
async def test_uploads_are_never_served_as_something_to_run(client, data, content_type):
    await client.post("", data)
    [entry] = await client.entries()
    response = await client.get(f"pictures/{entry['pictures'][0]['id']}")
    assert response.content_type == content_type
    assert response.headers["X-Content-Type-Options"] == "nosniff"
    assert response.headers["Cache-Control"] == "no-store"
    assert "sandbox" in response.headers["Content-Security-Policy"]


async def test_limits_are_refused_with_their_reason(client, monkeypatch):
    assert await client.post("", bytes(MAX_PICTURE_BYTES + 1)) == (400, TOO_MANY_BYTES)
    assert await client.post("", *[jpeg()] * 11) == (400, uploads.TOO_MANY_PICTURES)
    monkeypatch.setattr(uploads, "MAX_ALBUM_BYTES", 1000)
    assert await client.post("", bytes(600), bytes(600)) == (400, uploads.ALBUM_TOO_LARGE)
    assert await client.entries() == []


async def test_nonsense_is_refused(client):
    for text, persona in ((" ", "you"), ("x" * 2001, "you"), ("\ud800", "you"), ("hello", "deadpan")):
        assert (await client.post(text, persona=persona))[0] == 400
    for path in ("messages", "actions"):
        for content_type in ("application/json", "multipart/form-data", "multipart/form-data; boundary=b"):
            for body in (b"", b"[]", b"--b\r\n\r\n{", b"--b\r\nno header\r\n\r\n"):
                async with client.http.post(client.url + path, data=body, headers={"Content-Type": content_type}) as r:
                    assert r.status == 400
    assert (await client.get("static/..%2Fserver.py")).status == 404


async def test_nothing_reaches_a_file_or_a_log(client, inference, caplog, monkeypatch, tmp_path):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    picture = jpeg() + b"confidential" + bytes(MAX_PICTURE_BYTES - len(jpeg()) - 12)
    inference.error = ValueError("confidential")
    assert (await client.post("/roast confidential", picture))[0] == 204
    assert "went wrong" in (await client.settled_entries())[-1]["text"]
    assert inference.requests[0].picture == picture
    await client.get("confidential")
    reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(client.url).port)
    writer.write(b"GET / HTTP/1.1\r\nconfidential\r\n\r\n")
    assert b"400" in await reader.readline()
    writer.close()
    assert "confidential" not in caplog.text
    assert not any(b"confidential" in file.read_bytes() for file in tmp_path.iterdir())


async def test_the_oldest_messages_and_pictures_make_room(client, monkeypatch):
    monkeypatch.setattr(transcript, "MAX_ENTRIES", 3)
    monkeypatch.setattr(transcript, "MAX_STORED_BYTES", 1000)
    await client.post("one")
    await client.post("two", bytes(600))
    picture = (await client.entries())[1]["pictures"][0]["id"]
    await client.post("three", bytes(600))
    assert [entry["text"] for entry in await client.entries()] == ["one", "three"]
    assert (await client.get(f"pictures/{picture}")).status == 404
    await client.post("four")
    await client.post("five")
    assert [entry["text"] for entry in await client.entries()] == ["three", "four", "five"]


def test_a_tab_that_stops_reading_gets_a_snapshot_instead_of_a_backlog(monkeypatch):
    monkeypatch.setattr(transcript, "MAX_BACKLOG", 3)
    chat = transcript.Transcript(on_removed=lambda _: None)
    with chat.feed() as feed:
        for _ in range(3):
            chat.add(transcript.Entry(ADMIN, "hello"))
        assert len(feed.get_nowait()["entries"]) == 3
        assert feed.empty()


async def test_people_cannot_act_for_each_other(client):
    await client.post("mine", persona="friend")
    await client.post("/settings")
    post, panel = await client.settled_entries()
    assert await client.act("edit", post, "you", text="yours") == 400
    assert await client.act("delete", post, "neighbour") == 400
    assert await client.act("react", post, emoji="🏆", added=True) == 400
    assert await client.act("press", panel, "friend", action="set:features:auto_tags:True") == 400
    assert await client.act("delete", post, "you") == 204


async def test_a_picture_deleted_meanwhile_gets_a_plain_reason(client, inference):
    inference.delay = 0.5
    await client.post("/roast", jpeg())
    await client.act("delete", (await client.entries())[0])
    [reply] = await client.settled_entries()
    assert "withdrawn" in reply["text"]


async def test_a_refused_another_leaves_the_reply_as_it_was(client, inference):
    inference.texts = ["the only one"]
    await client.post("/roast", jpeg())
    _, reply = await client.settled_entries()
    await client.act("press", reply, "friend", action=reply["buttons"][0]["action"])
    _, unchanged, reason = await client.settled_entries()
    assert unchanged == reply
    assert reason["onlyFor"] == "friend" and "run out" in reason["text"]


async def test_a_stuck_model_holds_up_neither_the_chat_nor_the_shutdown(bot, http, inference):
    inference.delay = 60
    async with asyncio.timeout(5), serve(bot, PageSettings(port=0)) as url:
        client = Client(http, url)
        socket = await http.ws_connect(url + "events")
        await client.post("/roast", jpeg())
        await client.post("/poem")
        await until(lambda: len(inference.requests) == 2)
        assert [entry["working"] for entry in await client.entries()] == [False, True, True]
    await socket.close()


def test_the_page_does_not_import_torch():
    check = "import sys, deadpan.adapters.page.server; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


async def test_a_card_is_part_of_its_reply_and_goes_with_it(client):
    await client.post("/poem", jpeg())
    _, reply = await client.settled_entries()
    for _ in range(2):
        await client.act("press", reply, action=reply["buttons"][1]["action"])
    _, reply, refusal = await client.settled_entries()
    [card] = reply["pictures"]
    assert reply["cardAltText"].endswith("poem 1") and "already" in refusal["text"]
    assert (await client.get(f"pictures/{card['id']}")).content_type == "image/jpeg"
    await client.act("delete", reply)
    assert (await client.get(f"pictures/{card['id']}")).status == 404
