"""`/settings`: a panel of a few pages, changed in place by its buttons."""

import textwrap
from collections.abc import Collection, Mapping, Sequence

from deadpan.bot.chat_settings import ACCESS, FEATURES, STYLE, ChatSettings, Option
from deadpan.bot.events import Button, Chat, Place, Press, Reply, RolePicker
from deadpan.bot.phrases import plural
from deadpan.bot.store import Store
from deadpan.inference.types import Refusal

PAGES = {"features": FEATURES, "channel": FEATURES, "style": STYLE, "access": ACCESS}
BACK = Button("Back", "set:home")
CLOSE = Button("Close", "close")
UNKNOWN = "I don't know that setting. Ask for /settings again."


def _shown(settings: ChatSettings, name: str, option: Option) -> str:
    return f"{option.label}: {option.values[getattr(settings, name)]}"


def _summary(settings: ChatSettings, options: Mapping[str, Option]) -> str:
    return "\n".join(_shown(settings, name, option) for name, option in options.items())


def _steppers(page: str, settings: ChatSettings) -> list[Button]:
    """Each action names its result, so that a stale panel or a double tap cannot step twice."""
    buttons = []
    for name, option in PAGES[page].items():
        values = list(option.values)
        following = values[(values.index(getattr(settings, name)) + 1) % len(values)]
        buttons.append(Button(_shown(settings, name, option), f"set:{page}:{name}:{following}"))
    return buttons


def _labels(names: Collection[str]) -> str:
    return ", ".join(option.label.lower() for name, option in FEATURES.items() if name in names) or "nothing"


def _listed(tags: Sequence[str]) -> str:
    """Two of these must fit one message."""
    return textwrap.shorten(" ".join(tags), 800, placeholder=" and more") or "none"


def _has_channel(place: Place) -> bool:
    return bool(place.channel) and not place.chat.is_private


class AdminPanel:
    def __init__(self, store: Store) -> None:
        self._store = store

    def press(self, press: Press, detail: str) -> Reply:
        page, *change = detail.split(":")
        if change:
            self._apply(press, page, change)
        return self.page(press.place, page)

    def page(self, place: Place, page: str = "home") -> Reply:
        settings = self._store.settings(Place(place.chat))
        match page:
            case "home":
                return self._home(place)
            case "channel" if _has_channel(place):
                return self._channel(place)
            case "features":
                text = "Features, for the whole chat. Tap one to change it."
            case "style":
                text = "Style. Tap one to change it. A request above the hottest heat gets the hottest."
            case "access":
                text = "Who may ask, and how often. Tap one to change it. Another counts as a request."
            case "moderation":
                return self._moderation(place, settings)
            case _:
                raise Refusal(UNKNOWN)
        picker = RolePicker("Only these roles may ask (none: everyone)", "set:access:roles", settings.roles)
        has_picker = page == "access" and place.chat.has_roles
        return Reply(text, [*_steppers(page, settings), BACK], private=True, role_picker=picker if has_picker else None)

    def _home(self, place: Place) -> Reply:
        settings = self._store.settings(place)
        parts = [_summary(settings, options) for options in (FEATURES, STYLE)]
        pages = {"Features": "features", "Style": "style"}
        if _has_channel(place):
            pages["This channel"] = "channel"
        if not place.chat.is_private:
            roles = f"\nOpen to {plural(len(settings.roles), 'role')}" if settings.roles else ""
            parts.append(_summary(settings, ACCESS) + roles)
            pages |= {"Access": "access", "Moderation": "moderation"}
        if counts := self._store.counts(place.chat):
            parts.append("So far: " + ", ".join(f"{feature} {count}" for feature, count in counts.items()))
        buttons = [Button(label, f"set:{page}") for label, page in pages.items()]
        return Reply("\n\n".join(["Settings here", *parts]), [*buttons, CLOSE], private=True)

    def _channel(self, place: Place) -> Reply:
        own = self._store.set_apart(place.chat, place.home_channel)
        text = f"Features, for this channel and its threads. Tap one to change it.\nSet apart here: {_labels(own)}."
        reset = [Button("Follow the whole chat", "set:channel:reset")] if own else []
        return Reply(text, [*_steppers("channel", self._store.settings(place)), *reset, BACK], private=True)

    def _moderation(self, place: Place, settings: ChatSettings) -> Reply:
        blocked, buttons = self._store.blocked_count(place.chat), []
        if settings.report_channel:
            reports = "this channel" if settings.report_channel == place.channel else "the channel that you chose"
            buttons.append(Button("Send reports to the admins", "set:moderation:reports:admins"))
        else:
            reports = "the admins, if they take messages from me, or else under the reply"
        if place.chat.has_roles and settings.report_channel != place.channel:
            buttons.append(Button("Send reports to this channel", "set:moderation:reports:here"))
        if blocked:
            buttons.append(Button("Unblock all members", "set:moderation:unblock"))
        text = (
            f"Reports go to {reports}.\n"
            "/block and /unblock take a member or some #hashtags. /addtag and /removetag take #hashtags.\n\n"
            f"This chat's own hashtags: {_listed([f'#{tag}' for tag in settings.own_tags])}\n"
            f"Blocked members: {blocked}\n"
            f"Blocked hashtags: {_listed(settings.blocked_tags)}"
        )
        return Reply(text, [*buttons, BACK], private=True)

    def _apply(self, press: Press, page: str, change: list[str]) -> None:
        place, chat = press.place, press.place.chat
        if page == "channel" and not _has_channel(place):
            raise Refusal(UNKNOWN)
        match page, *change:
            case "channel", "reset":
                self._store.reset_channel(chat, place.home_channel)
            case "access", "roles":
                self._store.save_setting(chat, "roles", list(press.values))
            case "moderation", "reports", "here" | "admins" as where:
                self._store.save_setting(chat, "report_channel", place.channel if where == "here" else "")
            case "moderation", "unblock":
                self._store.unblock_all(chat)
            case _, name, value if name in PAGES.get(page, ()):
                self._step(chat, place.home_channel if page == "channel" else "", name, PAGES[page][name], value)
            case _:
                raise Refusal(UNKNOWN)

    def _step(self, chat: Chat, channel: str, name: str, option: Option, written: str) -> None:
        values = {str(value): value for value in option.values}
        if written not in values:
            raise Refusal(UNKNOWN)
        self._store.save_setting(chat, name, values[written], channel)
