"""The HTTP API and its client, over loopback."""

import base64

import aiohttp
import pytest

from deadpan.adapters.api import check_exposure, serve_api
from deadpan.bot.assembly import running_bot
from deadpan.bot.config import Config, ServeSettings
from deadpan.inference.remote import RemoteService
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import (
    HumourRequest,
    Line,
    PoemRequest,
    Reading,
    Refusal,
    RoastRequest,
    SetupError,
    TagsRequest,
)
from tests.bot.room import ANN, Room

TOKEN = "a-secret"
PICTURE = bytes(range(256))
ANY_PORT = ServeSettings(port=0)


@pytest.fixture
async def url(inference):
    async with serve_api(inference, ANY_PORT, TOKEN) as url:
        yield url


@pytest.fixture
async def remote(url):
    remote = RemoteService(ModelSettings(server_url=url), TOKEN)
    await remote.start()
    yield remote
    await remote.close()


async def test_requests_arrive_whole_and_answers_come_back(remote, inference):
    requests = [
        RoastRequest(PICTURE, "café 😂", "the cup", "spicy", 3),
        PoemRequest(PICTURE, "haiku"),
        TagsRequest([PICTURE, b"second"], count=2, own=["Club"]),
        HumourRequest([Line(0, "a joke", PICTURE)], lane=-5),
    ]
    assert await remote.write(requests[0]) == ["roast 1", "roast 2"]
    assert await remote.write(requests[1]) == ["poem 3", "poem 4"]
    assert await remote.tags(requests[2], background=True) == ["#Cat", "#GoldenHour"]
    assert await remote.humour(requests[3]) == [Reading(-1.0, 0.0, 0.0, b"ekoj a")]
    assert inference.requests == requests


async def test_refusals_keep_their_reason(remote, inference):
    with pytest.raises(Refusal, match="at most 48 lines"):
        await remote.humour(HumourRequest([Line(0, "x")] * 49))
    inference.error = Refusal("That file is empty.")
    with pytest.raises(Refusal, match="That file is empty"):
        await remote.write(RoastRequest(b""))


async def test_a_bot_uses_the_server_and_outlives_it(inference, bot_settings):
    server = serve_api(inference, ANY_PORT, "")
    async with running_bot(Config(bot=bot_settings, models=ModelSettings(server_url=await server.__aenter__()))) as bot:
        room = Room(bot)
        room.say(ANN, picture=PICTURE)
        assert (await room.ask(ANN, "roast")).text == "roast 1"
        await server.__aexit__(None, None, None)
        assert "can't reach" in (await room.ask(ANN, "roast")).text


async def test_plain_http_with_standard_base64_and_metrics(url, inference):
    async with aiohttp.ClientSession(url, headers={"Authorization": f"Bearer {TOKEN}"}) as session:
        good = await session.post("/v1/roast", json={"request": {"picture": base64.b64encode(PICTURE).decode()}})
        bad = await session.post("/v1/poem", json={"request": {"picture": "", "form": "sonnet"}})
        assert (good.status, inference.requests) == (200, [RoastRequest(PICTURE)])
        assert (bad.status, (await bad.json())["error"].partition(":")[0]) == (400, "request.form")
        metrics = await (await session.get("/metrics")).text()
    assert 'deadpan_requests_total{job_kind="roast",outcome="answered"} 1' in metrics.splitlines()


async def test_the_guards(url, inference):
    with pytest.raises(SetupError, match="refused DEADPAN_TOKEN"):
        await RemoteService(ModelSettings(server_url=url), "wrong").start()
    with pytest.raises(SetupError, match="needs a secret"):
        check_exposure(ServeSettings(host="0.0.0.0"), "")
    async with serve_api(inference, ANY_PORT, "") as open_url, aiohttp.ClientSession() as session:
        assert (await session.post(f"{open_url}/v1/tags", headers={"Origin": "https://example.org"})).status == 403
