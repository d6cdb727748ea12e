import os
from urllib.parse import urlsplit

import pytest
import pytest_asyncio
from playwright.async_api import expect

from deadpan.adapters.page.server import serve
from deadpan.bot.config import PageSettings
from deadpan.bot.core import Bot
from deadpan.inference.types import MAX_PICTURE_BYTES, TOO_MANY_BYTES, Refusal
from tests.adapters.page.driver import PHONE, Tab, chromium, find_chromium
from tests.scripted import jpeg

# One browser serves every test, so they and the bot share its event loop.
pytestmark = [
    pytest.mark.asyncio(loop_scope="module"),
    pytest.mark.skipif(
        not find_chromium() and not os.environ.get("CI"), reason="needs chromium or google-chrome on PATH"
    ),
]
HEIC = b"\0\0\0\x18ftypheic" + bytes(100)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    async with chromium() as browser:
        yield browser


@pytest_asyncio.fixture(loop_scope="module")
async def bot(bot_settings, store, inference):
    async with Bot(bot_settings, store, inference) as bot:
        yield bot


@pytest_asyncio.fixture(loop_scope="module")
async def url(bot):
    async with serve(bot, PageSettings(port=0)) as url:
        yield url


@pytest_asyncio.fixture(loop_scope="module")
async def open_tab(browser):
    tabs = []

    async def open_tab(url, **options):
        tabs.append(await Tab.open(browser, url, **options))
        return tabs[-1]

    yield open_tab
    for tab in tabs:
        await tab.page.close()
        assert tab.errors == []


@pytest_asyncio.fixture(loop_scope="module")
async def tab(url, open_tab):
    return await open_tab(url)


async def test_the_first_photo_is_roasted_at_once_and_another_edits_in_place(tab, inference):
    await expect(tab.page.get_by_text("Show me a photo")).to_be_visible()
    inference.delay = 1
    await tab.drop(jpeg())
    await expect(tab.replies.locator(".thinking")).to_be_visible()
    await expect(tab.replies.locator(".text")).to_have_text("roast 1")
    await expect(tab.posts.locator("figure img")).to_have_js_property("naturalWidth", 64)
    await tab.press(tab.replies, "Another")
    await expect(tab.replies.locator(".text")).to_have_text("roast 2")
    await expect(tab.replies.get_by_role("button", name="Another")).to_be_focused()
    assert [request.picture for request in inference.requests] == [jpeg()]


async def test_a_pasted_photo_captioned_poem_keeps_its_line_breaks(tab, inference):
    inference.texts = ["one\ntwo\n\nthree"]
    await tab.input.fill("/poem haiku")
    await tab.paste(jpeg())
    reply = await tab.reply_to(tab.input.press("Enter"))
    assert await reply.locator(".text").inner_text() == "one\ntwo\n\nthree"
    assert inference.requests[0].form == "haiku"


async def test_each_picture_of_a_picked_album_has_its_own_buttons(tab, inference):
    await tab.input.fill("the weekend")
    async with tab.page.expect_file_chooser() as chooser:
        await tab.press(tab.page, "Add photos")
    files = [{"name": "a.jpg", "mimeType": "image/jpeg", "buffer": data} for data in (jpeg(), jpeg("blue"), HEIC)]
    await (await chooser.value).set_files(files)
    await tab.press(tab.page, "Send")
    figures = tab.posts.locator("figure")
    await expect(figures.nth(2)).to_contain_text("HEIC picture")
    await expect(await tab.reply_to(tab.press(figures.nth(2), "Roast"))).to_contain_text("roast 1")
    await expect(await tab.reply_to(tab.press(figures.nth(0), "Poem"))).to_contain_text("poem 3")
    await expect(await tab.reply_to(tab.press(figures.nth(1), "Tags"))).to_contain_text("#Cat #GoldenHour")
    roast, poem, tags = inference.requests
    assert (roast.picture, poem.picture, tags.pictures) == (HEIC, jpeg(), [jpeg("blue")])


async def test_an_album_gets_one_automatic_reply_and_a_clear_winner_its_flag(tab):
    await tab.turn_on("automatic hashtags")
    await tab.turn_on("laugh flags")
    await expect(await tab.reply_to(tab.say("", jpeg(), jpeg("blue"), jpeg("green")))).to_contain_text("#Cat")
    joke = await tab.say("a joke")
    await tab.become("Friend")
    await tab.use(joke, "React with 😂")
    await expect(joke.locator(".flag")).to_contain_text("🏆")
    await expect(tab.replies).to_have_count(1)
    await tab.press(joke, "😂 1")
    await expect(joke).not_to_contain_text("😂 1")


async def test_funniest_links_to_the_winner(tab):
    joke = await tab.say("a joke")
    await tab.say("long\n" * 60 + "story")
    reply = await tab.ask("/funniest")
    await expect(joke).not_to_be_in_viewport()
    await reply.get_by_role("button", name="1. You").click()
    await expect(joke).to_be_in_viewport()
    await expect(joke).to_be_focused()


async def test_opting_out_is_private_and_honoured_and_settings_are_the_admins(tab, inference):
    await tab.become("Friend")
    await expect(await tab.ask("/settings")).to_contain_text("Only an admin")
    await expect(await tab.ask("/optout")).to_contain_text("Only Friend can see this")
    photo = await tab.say("", jpeg())
    await tab.become("You")
    await expect(tab.replies).to_have_count(0)
    await expect(await tab.reply_to(tab.press(photo, "Roast"))).to_contain_text("has opted out")
    assert inference.requests == []


async def test_a_refusal_takes_the_place_of_thinking(tab, inference):
    await expect(await tab.ask("/roast")).to_contain_text("I don't see a recent picture")
    inference.error = Refusal("That picture is damaged or cut off.")
    await expect(await tab.ask("/roast", b"%PDF-1.7")).to_contain_text("damaged or cut off")
    await expect(tab.replies).to_have_count(2)


async def test_markup_is_shown_as_text(tab, inference):
    markup = "<script>window.ran=1</script><img src=x> @everyone a_b *c <3 http://a.invalid"
    inference.texts = [markup]
    post = await tab.say(markup, jpeg())
    reply = await tab.ask(f"/roast {markup}")
    for shown in (post.locator(".text"), reply.locator(".text"), reply.locator(".excerpt")):
        await expect(shown).to_have_text(markup)
    await expect(tab.page.locator("#log :is(script, a, img[src=x])")).to_have_count(0)


async def test_replies_edits_and_deletions_reach_another_tab(tab, url, open_tab, inference):
    post = await tab.say("frist")
    other = await open_tab(url)
    await other.become("Friend")
    await other.use(other.posts.first, "Reply")
    await other.say("so true")
    await tab.use(post, "Edit")
    await tab.input.fill("/help")
    await tab.input.press("Enter")
    await expect(other.posts.last.locator(".excerpt")).to_have_text("/help")
    await expect(other.posts.first).to_contain_text("edited")
    await tab.use(post, "Delete")
    await expect(other.posts).to_have_count(1)
    await expect(other.posts).to_contain_text("That message is gone")
    await expect(tab.replies).to_have_count(0)


async def test_commands_and_reactions_work_from_the_keyboard(tab, inference):
    post = await tab.say("", jpeg())
    await tab.input.press_sequentially("/")
    await expect(tab.page.get_by_role("option")).to_have_count(await tab.page.locator("#commands button").count())
    for key in ("ArrowDown", "Enter", "h", "Tab"):
        await tab.page.keyboard.press(key)
    await expect(tab.input).to_have_value("/poem haiku ")
    await tab.reply_to(tab.page.keyboard.press("Enter"))
    for key in ("ArrowUp", "ArrowUp", "Tab", "Tab", "Tab", "Tab", "Enter", "Escape"):
        await tab.page.keyboard.press(key)
    await expect(post).to_contain_text("😂 1")
    await expect(tab.input).to_be_focused()


async def test_an_oversized_file_is_refused_before_it_is_sent(tab, tmp_path):
    with (path := tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(MAX_PICTURE_BYTES + 1)
    await tab.page.set_input_files("#picker", path)
    await expect(tab.page.get_by_role("alert")).to_have_text(TOO_MANY_BYTES)
    await expect(tab.entries).to_have_count(0)


async def test_nothing_overflows_a_phone_and_a_tap_shows_the_actions(url, open_tab, inference):
    tab = await open_tab(url, **PHONE)
    inference.texts = ["w" * 200]
    await tab.become("Neighbour")
    await tab.say("joke" * 100, jpeg(), jpeg("blue"), HEIC)
    for command in ("/roast " + "x" * 80, "/funniest", "/privacy"):
        await tab.ask(command)
    post = await tab.say("hello")
    await post.locator(".text").tap()
    await post.get_by_role("button", name="Reply").tap()
    await expect(tab.page.locator("#context")).to_contain_text("Replying to Neighbour")
    for width in (390, 320):
        await tab.page.set_viewport_size({"width": width, "height": 640})
        widths = await tab.page.locator("html, .side, #scroller, #composer").evaluate_all(
            "parts => parts.map(part => part.scrollWidth)"
        )
        assert max(widths) <= width


async def test_it_reconnects_and_keeps_what_could_not_be_sent(bot, open_tab):
    async with serve(bot, PageSettings(port=0)) as url:
        tab = await open_tab(url)
        await tab.say("before")
    await expect(tab.page.get_by_text("Reconnecting")).to_be_visible()
    await tab.input.fill("meanwhile")
    await tab.input.press("Enter")
    await expect(tab.page.get_by_role("alert")).to_contain_text("didn't get through")
    async with serve(bot, PageSettings(port=urlsplit(url).port)):
        await expect(tab.page.get_by_text("Reconnecting")).to_be_hidden(timeout=10_000)
        await tab.input.press("Enter")
        await expect(tab.posts.locator(".text")).to_have_text(["meanwhile"])


async def test_it_works_behind_an_access_token(bot, open_tab, monkeypatch):
    monkeypatch.setattr("deadpan.adapters.page.server.is_loopback", lambda host: False)
    async with serve(bot, PageSettings(port=0)) as url:
        tab = await open_tab(url)
        await expect(await tab.reply_to(tab.drop(jpeg()))).to_contain_text("roast 1")
        await expect(tab.posts.locator("figure img")).to_have_js_property("naturalWidth", 64)


async def test_a_poem_becomes_a_card_that_can_be_saved(open_tab, url):
    tab = await open_tab(url)
    reply = await tab.ask("/poem", jpeg())
    for label, poem in (("Card", "poem 1"), ("Another", "poem 2")):
        await tab.press(reply, label)
        await expect(reply.get_by_role("img", name=poem)).to_be_visible()
    await expect(reply.get_by_role("button", name="Roast")).to_have_count(0)
    async with tab.page.expect_download() as saving:
        await reply.get_by_role("link").click()
    assert (await (await saving.value).path()).read_bytes().startswith(b"\xff\xd8")


async def test_a_report_reaches_the_admin_who_removes_the_reply(tab):
    await tab.become("Friend")
    reply = await tab.ask("/roast", jpeg())
    await expect(await tab.reply_to(tab.press(reply, "Report"))).to_contain_text("passing that on")
    await tab.become("You")
    await expect(tab.replies.last).to_contain_text("Friend reported a reply")
    await tab.press(reply, "Remove")
    await expect(reply).to_have_count(0)
