"""Members' and admins' choices."""

from deadpan.bot.commands import COMMANDS
from tests.adapters.discord import rules


async def test_every_command_is_registered_and_answers(discord, ask, admin):
    assert {name for kind, name in discord.commands if kind == rules.SLASH} == set(COMMANDS)
    for name in COMMANDS:
        required = {"hashtags": "#Club"} if name in {"addtag", "removetag"} else {}
        assert (await ask(admin, name, **required)).text


async def test_opting_out_and_back_in(discord, ask, choose, press, ann, bob, photo, inference):
    post = await discord.post(ann, discord.general, "a joke", files=[photo])
    assert (await press(ann, await ask(ann, "privacy"), "Leave me out")).is_private
    assert "opted out" in (await choose(bob, post, "Roast")).text
    assert "0 recent messages" in (await ask(bob, "funniest")).text
    assert not inference.requests and not photo.downloads
    await ask(ann, "optin")
    assert (await choose(bob, post, "Roast")).text == "roast 1"


async def test_settings_need_manage_server_or_a_dm(discord, ask, press, ann, admin, photo, inference):
    assert "Only an admin" in (await ask(ann, "settings")).text
    assert (await ask(ann, "settings", discord.dm())).buttons
    panel = await ask(admin, "settings")
    assert await press(admin, panel, "Style") is panel
    await press(admin, panel, "Usual heat: dry")
    assert panel.is_private and "Usual heat: spicy" in panel.buttons
    await ask(ann, "roast", picture=photo)
    assert inference.requests[0].heat == "spicy"


async def test_removal_deletes_the_settings_and_an_outage_does_not(discord, turn_on, ask, admin):
    await turn_on("laugh flags")
    await discord.gateway.dispatch("GUILD_DELETE", {"id": discord.guild_id, "unavailable": True})
    assert "Laugh flags: on" in (await ask(admin, "settings")).text
    await discord.gateway.dispatch("GUILD_DELETE", {"id": discord.guild_id})
    assert "Laugh flags: off" in (await ask(admin, "settings")).text
