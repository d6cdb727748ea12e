"""Checks a Telegram token, privacy mode and rights for `deadpan doctor`. It takes no updates and changes nothing."""

from collections.abc import AsyncIterator

import telegram
from telegram.error import BadRequest, ChatMigrated, Forbidden

from deadpan.adapters.findings import Finding
from deadpan.adapters.telegram.client import PRIVACY_MODE, api_failures_named, signed_in
from deadpan.adapters.telegram.incoming import PLATFORM, is_present
from deadpan.bot.config import Config

RIGHTS = "Telegram rights"


async def check_telegram(config: Config, token: str) -> AsyncIterator[Finding]:
    async with signed_in(config.telegram, token) as application:
        api = application.bot
        yield Finding("ok", "Telegram", f"The token is that of @{api.username}.")
        if api.can_read_all_group_messages:
            yield Finding("ok", "Telegram privacy mode", "Off, so the bot sees photos and talk in groups.")
        else:
            yield Finding("note", "Telegram privacy mode", PRIVACY_MODE)
        if api.can_join_groups is False:
            yield Finding(
                "note", "Telegram groups", "The bot cannot be added to any. Send /setjoingroups to @BotFather."
            )
        # A bot cannot list its chats, so only those that the operator names can be checked.
        groups = [name for name in config.bot.allowed_chats if name.startswith(f"{PLATFORM}:-")]
        if not groups:
            yield Finding("note", RIGHTS, "Not checked. To have a group checked, list it in bot.allowed_chats.")
        with api_failures_named(config.telegram):
            for name in groups:
                yield await _check_group(api, name)


async def _check_group(api: telegram.Bot, name: str) -> Finding:
    chat_id = int(name.partition(":")[2])
    absent = Finding("FAIL", RIGHTS, f"The bot is not in {name}. Add it there, or correct bot.allowed_chats.")
    try:
        me = await api.get_chat_member(chat_id, api.id)
        rights = me if isinstance(me, telegram.ChatMemberRestricted) else (await api.get_chat(chat_id)).permissions
    except ChatMigrated as move:
        return Finding("note", RIGHTS, f"{name} is now {PLATFORM}:{move.new_chat_id}. Update bot.allowed_chats.")
    except (BadRequest, Forbidden):
        return absent
    if not is_present(me):
        return absent
    if isinstance(me, telegram.ChatMemberAdministrator):
        return Finding("ok", RIGHTS, f"The bot is an admin of {name}.")
    if rights and not (rights.can_send_messages and rights.can_send_photos):
        return Finding("FAIL", RIGHTS, f"The bot may not send both messages and photos in {name}. Make it an admin.")
    return Finding("note", RIGHTS, f"The bot sees no reactions in {name}. Make it an admin.")
