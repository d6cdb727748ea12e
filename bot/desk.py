"""Works out the answer to a command or a press. Each raises Refusal where there is none."""

from collections.abc import Callable
from dataclasses import dataclass

from deadpan.bot import panels
from deadpan.bot.admin import AdminPanel
from deadpan.bot.blocking import change_blocks
from deadpan.bot.commands import PERIODS, take_choice
from deadpan.bot.config import BotSettings
from deadpan.bot.events import Chat, Command, Person, Press, Rank, Reply, Responder
from deadpan.bot.fame import Fame
from deadpan.bot.funniest import Funniest
from deadpan.bot.gate import Gate
from deadpan.bot.moderation import Moderation
from deadpan.bot.own_tags import change_own_tags
from deadpan.bot.picture_commands import EXPIRED, PictureCommands
from deadpan.bot.store import Store
from deadpan.inference.types import Refusal

CHOICE_MADE = {
    "optin": "You're in. My AI models may read your messages and pictures here until you /optout.",
    "optout": "You're out. I've dropped what I held of yours, and won't read you here unless you ask.",
    "forget": "Forgotten: your messages, pictures, hall of fame places and opt-in. An opt-out or a block stays.",
}


async def _require_admin(responder: Responder) -> None:
    if await responder.rank() < Rank.ADMIN:
        raise Refusal("Only an admin can change my settings.")


@dataclass(frozen=True)
class Desk:
    settings: BotSettings
    store: Store
    gate: Gate
    pictures: PictureCommands
    funniest: Funniest
    fame: Fame
    moderation: Moderation
    forget_member: Callable[[Chat, Person], None]

    async def command(self, command: Command, responder: Responder) -> Reply:
        place, chat = command.place, command.place.chat
        self.gate.check_chat(chat)
        match command.name:
            case "roast" | "poem" | "tags" | "funniest":
                await self.gate.admit(place, command.author, command.name, responder)
                if command.name == "funniest" and take_choice(command, PERIODS, "now")[0] == "week":
                    return self.fame.answer(place)
                with self.gate.metered(place, command.author):
                    return await self._use_models(command, responder)
            case "optin" | "optout":
                return self._choose(chat, command.author, command.name)
            case "settings":
                await _require_admin(responder)
                return AdminPanel(self.store).page(place)
            case "block" | "unblock" | "addtag" | "removetag":
                if await responder.rank() < Rank.MODERATOR:
                    raise Refusal("Only a moderator can do that.")
                return (change_blocks if "block" in command.name else change_own_tags)(command, self.store)
            case "privacy":
                return panels.privacy_panel(chat, self.settings)
        return panels.help_panel(chat)

    async def press(self, press: Press, responder: Responder) -> Reply | None:
        """None if the press has had its answer."""
        chat = press.place.chat
        action, _, detail = press.action.partition(":")
        # Replies from before a chat was struck off the list can still be removed.
        if action != "remove":
            self.gate.check_chat(chat)
        match action:
            case "optin" | "optout" | "forget":
                return self._choose(chat, press.author, action)
            case "another" | "allow" | "card":
                return await self._carry_on(press, action, detail, responder)
            case "set":
                await _require_admin(responder)
                return AdminPanel(self.store).press(press, detail)
            case "close":
                await _require_admin(responder)
                await responder.remove()
            case "remove":
                seal, _, token = detail.partition(":")
                await self.moderation.check_removal(press, seal, responder)
                self.pictures.drop(chat, token)
                await responder.remove()
            case "report":
                self.gate.pace(chat, press.author)
                self.pictures.freeze(chat, detail)
                await self.moderation.report(press, responder)
            case _:
                raise Refusal(EXPIRED)
        return None

    async def _use_models(self, command: Command, responder: Responder) -> Reply:
        if command.name == "funniest":
            async with responder.working():
                return await self.funniest.answer(command, responder)
        job = self.pictures.begin(command)
        if job.awaits_consent:
            return self.pictures.ask_consent(job)
        async with responder.working():
            return await self.pictures.run(job)

    async def _carry_on(self, press: Press, action: str, token: str, responder: Responder) -> Reply:
        job = self.pictures.pressed_job(press, token)
        place, feature = job.command.place, job.command.name
        if action == "allow":
            # Whoever asked has been admitted and counted. The poster only agrees.
            self.gate.pace(place.chat, press.author)
            self.gate.check_feature(place, feature)
            self.pictures.accept(press, job)
            async with responder.working():
                return await self.pictures.run(job)
        await self.gate.admit(place, press.author, feature, responder)
        if action == "card":
            await self.pictures.check_card(press, job, responder)
            async with responder.working():
                return await self.pictures.make_card(job)
        self.pictures.check_another(press, job)
        with self.gate.metered(place, press.author):
            async with responder.working():
                return await self.pictures.run(job)

    def _choose(self, chat: Chat, person: Person, choice: str) -> Reply:
        if person.id is None:
            raise Refusal("That choice is personal, so make it from your own account, not anonymously.")
        if choice != "forget":
            self.store.save_consent(chat, person, agreed=choice == "optin")
        if choice != "optin":
            self.forget_member(chat, person)
        return Reply(CHOICE_MADE[choice], private=True)
