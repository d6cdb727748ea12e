"""The cog in a host's bot, checked by an emulator that shares no assumptions with our fake."""

import discord
import pytest
from discord.ext import commands

from deadpan.adapters.discord.cog import DeadpanCog
from deadpan.inference.types import Refusal, SetupError
from tests.scripted import jpeg, until


class Host(commands.Bot):
    def __init__(self, deadpan):
        intents = discord.Intents.default()
        intents.message_content = True
        super().__init__("!", intents=intents)
        self.deadpan = deadpan

        @self.tree.command(name="help")
        async def own_help(interaction: discord.Interaction):
            view = discord.ui.View()
            button = discord.ui.Button(label="Host's", custom_id="optout")
            button.callback = lambda pressed: pressed.response.send_message("the host's button")
            await interaction.response.send_message("the host's help", view=view.add_item(button))

    async def setup_hook(self):
        await self.add_cog(DeadpanCog(self, self.deadpan))
        await self.tree.sync()


@pytest.fixture
def bot_settings(bot_settings):
    """simcord dates its messages from the start of 2026, so by the real clock they are long forgotten."""
    changes = {"memory_hours": 1e6, "picture_minutes": 1e8, "renamed": {"help": "deadpan"}, "introduce": False}
    return bot_settings.model_copy(update=changes)


@pytest.fixture
def simcord_bot(bot, server, monkeypatch):
    # simcord opens no socket. A request that slipped past it would reach the fake, which fails the test.
    monkeypatch.setattr(discord.http.Route, "BASE", f"{server.origin}/api/v10")
    return Host(bot)


@pytest.fixture
def env(simcord_env):
    return simcord_env


@pytest.fixture
def channel(env):
    return env.create_guild().create_text_channel("general")


@pytest.fixture
def member(env, channel):
    return env.guild.add_member(env.create_user("ann"))


async def test_roast_and_another(channel, member):
    reply = (await member.slash(channel, "roast", picture=("cat.jpg", jpeg()), heat="gentle")).response
    assert reply.content == "roast 1" and len(reply.attachments) == 1
    await member.click(reply, label="Another")
    assert [message.content for message in channel.history()] == ["roast 2"]


async def test_poem_from_the_menu(channel, member):
    post = await member.send(channel, attachments=[("cat.jpg", jpeg())])
    assert (await member.context_menu(channel, "Poem", post)).response.content.startswith("poem 1")


async def test_a_refusal_is_seen_only_by_the_asker(env, channel, member, inference):
    inference.error = Refusal("Not that one.")
    await member.slash(channel, "tags", picture=("cat.jpg", jpeg()))
    assert [message.content for message in channel.history(viewer=member)] == ["Not that one."]
    assert channel.history(viewer=env.guild.add_member(env.create_user("bob"))) == []


async def test_automatic_tags_and_funniest(env, channel, member):
    role = env.guild.create_role("admins", permissions=discord.Permissions(manage_guild=True))
    admin = env.guild.add_member(env.create_user("ada"), roles=[role])
    panel = (await admin.slash(channel, "settings")).response
    for label in ("Features", "Automatic hashtags: off"):
        await admin.click(panel, label=label)
    post = await member.send(channel, "my cat", attachments=[("cat.jpg", jpeg())])
    await until(lambda: channel.last_message.content == "#Cat #GoldenHour")
    await admin.react(post, "😂")
    assert f"/{post.id}>" in (await admin.slash(channel, "funniest")).response.content


async def test_picked_roles_limit_who_may_ask_and_the_poster_removes_a_reply(env, channel, member):
    role = env.guild.create_role("admins", permissions=discord.Permissions(manage_guild=True))
    regulars = env.guild.create_role("regulars")
    admin, regular = (env.guild.add_member(env.create_user(each.name), roles=[each]) for each in (role, regulars))
    panel = (await admin.slash(channel, "settings")).response
    await admin.click(panel, label="Access")
    await admin.select(panel, [regulars])
    assert "certain roles" in (await member.slash(channel, "roast", picture=("cat.jpg", jpeg()))).response.content
    reply = (await regular.slash(channel, "roast", picture=("cat.jpg", jpeg()))).response
    assert reply.content == "roast 1"
    await regular.click(reply, label="Remove")
    assert channel.history(viewer=regular) == []


async def test_the_host_keeps_its_commands_and_buttons(channel, member):
    own = (await member.slash(channel, "help")).response
    pressed = await member.click(own, label="Host's")
    assert (pressed.response.content, pressed.followups) == ("the host's button", [])
    assert "/roast" in (await member.slash(channel, "deadpan")).response.content


async def test_unloading_or_a_clash_leaves_only_what_the_host_had(env, bot):
    host = env.bot
    await host.remove_cog("Deadpan")
    bot.renamed = {}
    with pytest.raises(SetupError, match='already has "help"'):
        await host.add_cog(DeadpanCog(host, bot))
    assert [command.name for command in host.tree.get_commands()] == ["help"]
    assert not host.extra_events["on_message"]
