"""`/roast`, `/poem` and `/tags`: which picture is meant, whose consent it needs, "Another" and "Card"."""

import asyncio
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from cachetools import TTLCache

from deadpan.bot.card import draw_card
from deadpan.bot.commands import check_argument, take_choice
from deadpan.bot.config import BotSettings
from deadpan.bot.downloads import Downloads
from deadpan.bot.events import Button, Card, Chat, Command, Message, Press, Rank, Reply, Responder
from deadpan.bot.hashtags import Hashtags
from deadpan.bot.memory import MAX_TEXT_LENGTH, Memory
from deadpan.bot.moderation import controls
from deadpan.bot.store import Store
from deadpan.inference.types import FORMS, HEATS, Heat, Inference, PoemRequest, Refusal, RoastRequest

MAX_JOBS = 2000
CARDS_AT_ONCE = 2  # Each may hold a huge picture, decoded.
SPARES = 2  # Further down the ranking, a fresh draw is the better joke.
EXPIRED = "That button has expired. Send the command again."
BUSY = "I'm already on it."
FROZEN = "That reply was reported, so it stays as it is for the moderators."


@dataclass
class Job:
    command: Command
    post: Message
    token: str = field(default_factory=lambda: secrets.token_hex(8))
    spares: list[str] = field(default_factory=list)
    heat: Heat | None = None
    shown: set[str] = field(default_factory=set)
    text: str = field(default="", repr=False)
    """What the reply says now."""
    on_card: bool = False
    """The reply shows a card. Telegram cannot take a picture off a message, so "Another" then draws a new one."""
    busy: bool = False
    awaits_consent: bool = False
    is_reported: bool = False


class PictureCommands:
    def __init__(
        self,
        settings: BotSettings,
        store: Store,
        memory: Memory,
        inference: Inference,
        downloads: Downloads,
        hashtags: Hashtags,
    ) -> None:
        self._store, self._memory, self._inference = store, memory, inference
        self._downloads, self._hashtags = downloads, hashtags
        self._jobs: TTLCache[str, Job] = TTLCache(MAX_JOBS, settings.memory_hours * 3600)
        self._drawing = asyncio.Semaphore(CARDS_AT_ONCE)

    def begin(self, command: Command) -> Job:
        check_argument(command.argument)
        post = self._find_post(command)
        is_own = post is command.own_post or (post.author.id is not None and post.author.id == command.author.id)
        self._check_own_photo(command, is_own)
        chat = command.place.chat
        awaits_consent = not (is_own or self._store.may_read(chat, post.author))
        if awaits_consent:
            if post.author.id is None or post.author.is_bot:
                raise Refusal("I need the poster's consent, and I can't ask a bot or an anonymous poster.")
            if self._store.consent(chat, post.author) is False:
                raise Refusal("The person who posted that has opted out, so I'll leave it alone.")
        text = "" if awaits_consent or post.text.startswith("/") else post.text[:MAX_TEXT_LENGTH]
        post = replace(post, text=f"{text} {command.argument}".strip() if command.name == "tags" else text)
        job = Job(replace(command, own_post=None, pointed_at=None), post, awaits_consent=awaits_consent)
        self._jobs[job.token] = job
        return job

    def ask_consent(self, job: Job) -> Reply:
        text = (
            f"{job.post.author.name}, {job.command.author.name} asked for /{job.command.name} on your picture. "
            "One tap lets my AI models read your messages and pictures in this chat. /optout undoes it."
        )
        buttons = [Button("Go ahead", f"allow:{job.token}"), *controls(self._store, job.post, job.token)]
        return Reply(text, buttons, about=job.post)

    def pressed_job(self, press: Press, token: str) -> Job:
        job = self._job(press.place.chat, token)
        if job is None:
            raise Refusal(EXPIRED)
        if job.is_reported:
            raise Refusal(FROZEN)
        return job

    def accept(self, press: Press, job: Job) -> None:
        if press.author.id != job.post.author.id:
            raise Refusal(f"Only {job.post.author.name} can agree to that.")
        if job.busy or job.text:
            raise Refusal(BUSY if job.busy else EXPIRED)
        self._store.save_consent(press.place.chat, press.author, agreed=True)
        job.awaits_consent = False

    def check_another(self, press: Press, job: Job) -> None:
        _check_idle(job)
        self._check_own_photo(job.command, is_own=press.author.id == job.post.author.id)

    async def check_card(self, press: Press, job: Job, responder: Responder) -> None:
        poster = job.post.author
        # A card shows the photo again, and only its poster knows that they have not deleted it.
        if job.post.pictures[0].outlives_post and press.author.id != poster.id:
            if poster.id is not None:
                raise Refusal(f"Only {poster.name} can put that photo on a card.")
            if await responder.rank() < Rank.MODERATOR:
                raise Refusal("Only a moderator can put an anonymous photo on a card.")
        _check_idle(job)
        if job.command.name != "poem" or not job.text:
            raise Refusal(EXPIRED)
        if job.on_card:
            raise Refusal("That poem has its card already.")

    async def run(self, job: Job) -> Reply:
        with self._working_on(job):
            text = await (self._tags(job) if job.command.name == "tags" else self._next_text(job))
            card = await self._card(job, text) if job.on_card else None
        job.text = text
        self._store.count(job.command.place.chat, job.command.name)
        return self._reply(job, card)

    async def make_card(self, job: Job) -> Reply:
        with self._working_on(job):
            card = await self._card(job, job.text)
        job.on_card = True
        self._store.count(job.command.place.chat, "card")
        return self._reply(job, card)

    def card_not_shown(self, token: str) -> None:
        if job := self._jobs.get(token):
            job.on_card = False

    def freeze(self, chat: Chat, token: str) -> None:
        if job := self._job(chat, token):
            job.is_reported = True

    def drop(self, chat: Chat, token: str) -> None:
        if self._job(chat, token):
            del self._jobs[token]

    def forget(self, is_gone: Callable[[Message], bool]) -> None:
        for job in [job for job in self._jobs.values() if is_gone(job.post)]:
            del self._jobs[job.token]

    def sweep(self) -> None:
        self._jobs.expire()

    @contextmanager
    def _working_on(self, job: Job) -> Iterator[None]:
        if job.busy:
            raise Refusal(BUSY)
        job.busy = True
        try:
            yield
        finally:
            job.busy = False
        if job.token not in self._jobs:
            raise Refusal("That picture was withdrawn while I was looking at it.")
        if job.is_reported:
            raise Refusal(FROZEN)

    def _reply(self, job: Job, card: Card | None) -> Reply:
        buttons = [] if job.command.name == "tags" else [Button("Another", f"another:{job.token}")]
        if job.command.name == "poem" and card is None:
            buttons.append(Button("Card", f"card:{job.token}"))
        buttons += controls(self._store, job.post, job.token)
        spoiler = any(picture.spoiler for post in self._memory.album(job.post) for picture in post.pictures)
        return Reply(job.text, buttons, about=job.post, spoiler=spoiler, card=card)

    def _find_post(self, command: Command) -> Message:
        for post in (command.own_post, command.pointed_at):
            if post and post.pictures:
                return post
        # Answering the bot's own reply is how people carry on about the same picture.
        if command.pointed_at and not command.pointed_at.author.is_bot:
            raise Refusal(f"That message has no picture. Use /{command.name} on one that has.")
        if post := self._memory.latest_picture_post(command.place):
            return post
        raise Refusal(f"I don't see a recent picture here. Send one together with /{command.name}.")

    def _job(self, chat: Chat, token: str) -> Job | None:
        job = self._jobs.get(token)
        return job if job and job.command.place.chat == chat else None

    def _check_own_photo(self, command: Command, is_own: bool) -> None:
        if command.name == "roast" and not is_own and self._store.settings(command.place).own_photos:
            raise Refusal("Here you can have only your own photos roasted.")

    async def _tags(self, job: Job) -> str:
        others = [post for post in self._memory.album(job.post) if post.id != job.post.id]
        return await self._hashtags.suggest([job.post, *others]) or "I can't think of a hashtag that I'd stand behind."

    async def _next_text(self, job: Job) -> str:
        heat, _ = self._aim(job.command)
        if heat != job.heat:  # The spares may be above a new ceiling.
            job.heat, job.spares = heat, []
        if not job.spares:
            texts = await self._inference.write(await self._request(job))
            job.spares = [text for text in texts if text not in job.shown][: 1 + SPARES]
        if not job.spares:
            raise Refusal("I've run out of new things to say about that one.")
        job.shown.add(text := job.spares.pop(0))
        return text

    async def _card(self, job: Job, poem: str) -> Card:
        data = await self._downloads.get(job.post.pictures[0], largest=True)
        async with self._drawing:
            return Card(await asyncio.to_thread(draw_card, data, poem), f"A photo with this poem:\n{poem}")

    async def _request(self, job: Job) -> RoastRequest | PoemRequest:
        picture = await self._downloads.get(job.post.pictures[0])
        place = job.command.place
        if job.command.name == "poem":
            form, theme = take_choice(job.command, FORMS, self._store.settings(place).form)
            return PoemRequest(picture, form, theme, lane=place.chat.lane)
        heat, target = self._aim(job.command)
        return RoastRequest(picture, job.post.text, target, heat, lane=place.chat.lane)

    def _aim(self, command: Command) -> tuple[Heat, str]:
        settings = self._store.settings(command.place)
        heat, target = take_choice(command, HEATS, settings.heat)
        return HEATS[min(HEATS.index(heat), HEATS.index(settings.ceiling))], target


def _check_idle(job: Job) -> None:
    if job.awaits_consent:
        raise Refusal(EXPIRED)
    if job.busy:
        raise Refusal(BUSY)
