"""The supervisor, around a real model process."""

import asyncio
import contextlib
import os
import signal
from dataclasses import replace

import pytest

from deadpan.inference.service import Service
from deadpan.inference.settings import ModelSettings
from deadpan.inference.types import HumourRequest, Line, Refusal, SetupError, TagsRequest

HELLO = HumourRequest([Line(0, "hello")])


async def test_a_stuck_or_dead_process_gives_a_reason_and_is_replaced():
    async with Service(ModelSettings(timeout_seconds=3), ["humour"]) as service:
        expected = await service.humour(HELLO)
        os.kill(service.process.pid, signal.SIGSTOP)
        stuck, waiting = await asyncio.gather(service.humour(HELLO), service.humour(HELLO), return_exceptions=True)
        assert "too long" in str(stuck)
        assert waiting == expected

        process = service.process
        process.kill()
        await process.wait()
        assert await service.humour(HELLO) == expected
        process = service.process
    assert process.returncode is not None


async def test_commands_go_first_and_automatic_work_is_shed_first():
    async with Service(ModelSettings(queue_size=3), ["humour", "tags"]) as service:
        outcomes = []

        async def ask(name):
            try:
                await service.humour(HELLO, background=name.startswith("auto"))
                outcomes.append(name)
            except Refusal as refusal:
                assert "busy" in str(refusal)
                outcomes.append(f"{name} refused")

        await asyncio.gather(*map(ask, ["auto1", "auto2", "command1", "auto3", "command2"]))
        assert outcomes == ["auto3 refused", "auto2 refused", "command1", "command2", "auto1"]

        with pytest.raises(Refusal, match="empty"):
            await service.tags(TagsRequest([b""]))

        os.kill(service.process.pid, signal.SIGSTOP)
        held = asyncio.gather(service.humour(HELLO), service.humour(HELLO), return_exceptions=True)
        await asyncio.sleep(0.05)
    assert ["shutting down" in str(outcome) for outcome in await held] == [True, True]


async def test_a_busy_chat_starves_no_other_and_a_feature_that_is_off_loads_nothing():
    settings = ModelSettings(queue_size=4, features=["humour"], writer="no/such-model", embedder="no/such-model")
    async with Service(settings) as service:
        answered = []

        async def ask(lane):
            with contextlib.suppress(Refusal):
                await service.humour(replace(HELLO, lane=lane))
                answered.append(lane)

        await asyncio.gather(*map(ask, [1, 1, 1, 1, 1, 1, 2]))
        assert answered == [1, 2, 1, 1]
        with pytest.raises(Refusal, match="switched that off"):
            await service.tags(TagsRequest([b""]))


async def test_weights_for_another_backbone_are_a_clear_error():
    with pytest.raises(SetupError, match=r"trained for .* not another/encoder"):
        async with Service(ModelSettings(dialogue="another/encoder"), ["humour"]):
            pass
