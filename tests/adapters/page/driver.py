"""Drives the page in headless Chromium as a person would. It needs no pytest, so scripts can use it too."""

import base64
import shutil
from contextlib import asynccontextmanager

from playwright.async_api import async_playwright, expect

DESKTOP = {"viewport": {"width": 1200, "height": 800}}
PHONE = {"viewport": {"width": 390, "height": 780}, "is_mobile": True, "has_touch": True}
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
HAND_OVER = """([how, files]) => {
    const data = new DataTransfer();
    for (const file of files) data.items.add(new File([Uint8Array.from(atob(file), c => c.charCodeAt(0))], "photo"));
    const options = {bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data};
    const events = how === "paste"
        ? [new ClipboardEvent("paste", options)]
        : [new DragEvent("dragover", options), new DragEvent("drop", options)];
    for (const event of events) document.activeElement.dispatchEvent(event);
}"""


def find_chromium():
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@asynccontextmanager
async def chromium():
    executable = find_chromium()
    assert executable, "No chromium, chromium-browser or google-chrome on PATH."
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=executable, args=FLAGS)
        try:
            yield browser
        finally:
            await browser.close()


class Tab:
    """Methods that cause a message wait for it, finished, and return its locator."""

    def __init__(self, page, seconds):
        self.page, self.errors = page, []
        self.input = page.get_by_role("textbox", name="Message")
        self.entries = page.locator(".entry")
        self.replies = page.locator(".entry[data-author=deadpan]")
        self.posts = page.locator(".entry:not([data-author=deadpan])")
        page.set_default_timeout(seconds * 1000)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and self.errors.append(line.text))

    @classmethod
    async def open(cls, browser, url, *, seconds=15, **context_options):
        """`seconds` is the longest wait for anything. The options are Playwright's, such as `**PHONE`."""
        tab = cls(await browser.new_page(**(DESKTOP | context_options)), seconds)
        await tab.page.goto(url)
        await tab.page.wait_for_selector("body[data-connected=true]")
        return tab

    async def become(self, name):
        await self.page.get_by_role("radio", name=name).check()

    async def drop(self, *pictures):
        await self._hand_over("drop", pictures)

    async def paste(self, *pictures):
        await self._hand_over("paste", pictures)

    async def say(self, text="", *pictures):
        return await self._new(self.posts, self._send(text, pictures))

    async def ask(self, command, *pictures):
        return await self.reply_to(self._send(command, pictures))

    async def reply_to(self, action):
        """Await the action, as in `tab.reply_to(tab.drop(photo))`, and then the bot's next message."""
        return await self._new(self.replies, action)

    async def press(self, entry, label):
        await entry.get_by_role("button", name=label, exact=True).click()

    async def use(self, entry, tool):
        """Choose from a message's actions: Reply, Edit, Delete or "React with 😂"."""
        await entry.hover()
        await self.press(entry, tool)

    async def turn_on(self, feature):
        panel = await self.ask("/settings")
        await self.press(panel, "Features")
        await self.press(panel, f"{feature.capitalize()}: off")
        await expect(panel).to_contain_text(f"{feature.capitalize()}: on")
        await self.press(panel, "Dismiss")
        await panel.wait_for(state="detached")

    async def _hand_over(self, how, pictures):
        await self.page.evaluate(HAND_OVER, [how, [base64.b64encode(picture).decode() for picture in pictures]])

    async def _send(self, text, pictures):
        # With nothing typed, an empty chat would roast the pictures at once.
        await self.input.fill(text or " ")
        if pictures:
            await self.drop(*pictures)
        await self.input.press("Enter")

    async def _new(self, entries, action):
        count = await entries.count()
        await action
        entry_id = await entries.nth(count).get_attribute("id")
        await self.page.wait_for_selector(f"#{entry_id}[aria-busy=false]")
        return self.page.locator(f"#{entry_id}")
