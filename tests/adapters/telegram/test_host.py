"""The handlers inside someone else's Application, which polls for itself."""

import pytest
from telegram import InlineKeyboardButton, InlineKeyboardMarkup, LinkPreviewOptions
from telegram.ext import ApplicationBuilder, CallbackQueryHandler, Defaults, MessageHandler, filters

from deadpan.adapters import answering
from deadpan.adapters.telegram.handlers import ALLOWED_UPDATES, Handlers
from tests.scripted import jpeg, until


@pytest.fixture
async def host(server):
    async def greet(update, _):
        keyboard = InlineKeyboardMarkup.from_button(InlineKeyboardButton("Join", callback_data="optin"))
        await update.message.reply_text("host here", parse_mode=None, reply_markup=keyboard)

    async def join(update, _):
        await update.callback_query.answer("joined the host")

    defaults = Defaults(parse_mode="MarkdownV2", block=False, link_preview_options=LinkPreviewOptions(False))
    builder = ApplicationBuilder().token(server.token).defaults(defaults)
    host = builder.base_url(f"{server.url}/bot").base_file_url(f"{server.url}/file/bot").build()
    host.add_handlers([MessageHandler(filters.Regex("^/(start|help)$"), greet), CallbackQueryHandler(join)])
    async with host:
        await host.updater.start_polling(allowed_updates=ALLOWED_UPDATES)
        await host.start()
        yield host
        await host.updater.stop()
        await host.stop()


@pytest.mark.bot_settings(renamed={"start": "", "help": "deadpan_help"})
async def test_handlers_join_and_leave_a_host_without_disturbing_it(bot, server, host, ada, inference):
    group, inference.texts = server.group(), ["a_b *c <3"]
    handlers = Handlers(bot, host)
    handlers.add()

    server.fail("sendMessage", 429, retry_after=1)
    group.photo(ada, jpeg(), "/roast")
    roast = await group.next_reply()
    assert (roast.text, roast.payload["link_preview_options"]) == ("a_b *c <3", {"is_disabled": True})
    assert (await group.ask(ada, "/start")).text == "host here"
    greeting = await group.ask(ada, "/help")
    assert (await group.press(ada, greeting, "Join").answered()).pop_up == "joined the host"
    assert "I roast pictures" in (await group.ask(ada, "/deadpan_help")).text

    await handlers.remove()
    group.say(ada, "/privacy")
    assert (await group.ask(ada, "/help")).text == "host here"
    assert (list(host.handlers), len(group.replies), server.commands, server.rejections) == ([0], 5, [], [])


async def test_work_that_cannot_finish_is_declined(bot, server, host, ada, inference, monkeypatch):
    monkeypatch.setattr(answering, "FINISH_SECONDS", 0.05)
    group, inference.delay = server.group(), 60
    handlers = Handlers(bot, host)
    handlers.add()
    group.photo(ada, jpeg(), "/roast")
    await until(lambda: inference.requests)
    await handlers.remove()
    assert ["shutting down" in reply.text for reply in group.replies] == [True]
