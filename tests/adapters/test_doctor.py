import asyncio
from types import SimpleNamespace

import pytest

from deadpan.adapters import machine
from deadpan.adapters.api import serve_api
from deadpan.adapters.cli import main
from deadpan.bot.config import ServeSettings, load_config
from deadpan.bot.store import Store
from deadpan.inference.types import FEATURES
from tests.adapters.discord import model

BACKBONES = ("embedder", "describer", "writer", "toxicity", "dialogue")
REAL_PROBE = machine.PROBE


def probe_finds(device, free=None):
    found = {"device": device, "free": free, "torch": "2"}
    return f"import json; print(json.dumps({found}))"


@pytest.fixture(autouse=True)
def healthy_machine(monkeypatch, tmp_path, discord, telegram):
    monkeypatch.setenv("DISCORD_TOKEN", discord.token)
    monkeypatch.setenv("TELEGRAM_TOKEN", telegram.token)
    monkeypatch.setattr(machine, "PROBE", probe_finds("cuda", 20 * machine.GIB))
    monkeypatch.setattr(machine, "CONTAINER_LIMIT", tmp_path / "memory.max")
    monkeypatch.setattr(machine.psutil, "virtual_memory", lambda: SimpleNamespace(available=16 * machine.GIB))
    monkeypatch.setattr(machine.constants, "HF_HUB_OFFLINE", False)
    (tmp_path / "model.safetensors").touch()


@pytest.fixture
def doctor(write_config, tmp_path, capsys):
    async def doctor(bot="", features=FEATURES, **models):
        models = dict.fromkeys(BACKBONES, tmp_path) | models
        settings = [f"features = {list(features)}", *(f"{key} = '{value}'" for key, value in models.items())]
        path = write_config("\n".join(settings), bot)
        status = await asyncio.to_thread(main, ["doctor", "--config", str(path)])
        lines = capsys.readouterr().out.splitlines()
        assert status == any(line.startswith("FAIL") for line in lines)
        return "\n".join(line for line in lines if not line.startswith("ok"))

    return doctor


async def test_a_healthy_set_up_passes_and_nothing_is_changed(doctor, discord, telegram, tmp_path):
    telegram.webhook = "set"
    assert await doctor(f'allowed_chats = ["discord:{discord.guild_id}", "telegram:{telegram.group().id}"]') == ""
    assert {method for method, _ in discord.requests} == {"GET"} and not discord.gateway.is_connected
    assert set(telegram.calls) <= {"getMe", "getChat", "getChatMember"}
    assert not (tmp_path / "key").exists()


async def test_each_platforms_mistakes_get_their_cure(doctor, discord, telegram):
    discord.gateway.allows_content, telegram.privacy_mode = False, True
    discord.bot_permissions &= ~model.ATTACH_FILES
    muted, plain, left = groups = [telegram.group() for _ in range(3)]
    muted.bot_may_send = muted.bot_is_admin = plain.bot_is_admin = left.has_bot = False
    report = await doctor(f"allowed_chats = {[f'discord:{discord.guild_id}', *(f'telegram:{g.id}' for g in groups)]}")
    for cure in (
        "Privileged Gateway Intents",
        "lacks Attach Files. Give them",
        "permissions=274878008384",
        "/setprivacy",
        f"photos in telegram:{muted.id}. Make it an admin",
        f"no reactions in telegram:{plain.id}",
        f"not in telegram:{left.id}",
    ):
        assert cure in report


async def test_wrong_tokens_and_a_lost_key_are_all_named(doctor, monkeypatch, write_config, tmp_path):
    for name in ("DISCORD_TOKEN", "TELEGRAM_TOKEN"):
        monkeypatch.setenv(name, "1:wrong-secret")
    Store.open(load_config(write_config()).bot).close()
    (tmp_path / "key").unlink()
    report = await doctor()
    assert all(cure in report for cure in ("in DISCORD_TOKEN", "in TELEGRAM_TOKEN", "bot.key_file"))
    assert "wrong-secret" not in report


async def test_too_little_memory_and_absent_models(doctor, monkeypatch, tmp_path):
    monkeypatch.setattr(machine, "PROBE", probe_finds("cuda", machine.GIB))
    (tmp_path / "memory.max").write_text(f"{2 * machine.GIB}\n")
    report = await doctor(writer="nobody/nothing", weights=tmp_path / "typo")
    for part in ("FAIL  GPU memory: 1.0 GiB", "FAIL  Memory: 2.0 GiB", "downloads nobody/nothing", "models.weights"):
        assert part in report
    assert "neither a folder nor" in await doctor(writer=tmp_path / "typo")


async def test_a_feature_that_is_off_needs_neither_its_model_nor_its_memory(doctor, tmp_path):
    (tmp_path / "memory.max").write_text(f"{4 * machine.GIB}\n")
    report = await doctor(features=["tags", "humour"], writer="nobody/nothing")
    assert "Memory" not in report and "nobody/nothing" not in report


async def test_an_absent_device_is_found_by_a_real_probe(doctor, monkeypatch):
    monkeypatch.setattr(machine, "PROBE", REAL_PROBE)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert 'FAIL  Device: models.device is "cuda", but torch' in await doctor(device="cuda")


async def test_with_a_model_server_only_that_is_checked(doctor, inference, monkeypatch):
    monkeypatch.setattr(machine, "PROBE", "raise SystemExit(1)")
    monkeypatch.delenv("DEADPAN_TOKEN", raising=False)
    async with serve_api(inference, ServeSettings(port=0), "secret") as url:
        assert "refused DEADPAN_TOKEN" in await doctor(server_url=url)
        monkeypatch.setenv("DEADPAN_TOKEN", "secret")
        assert "FAIL" not in await doctor(server_url=url)
