"""`/block` and `/unblock`: members who may not ask, and hashtags that the bot may not offer."""

import re

from deadpan.bot.commands import check_argument
from deadpan.bot.events import Command, Place, Reply
from deadpan.bot.store import Store
from deadpan.inference.types import Refusal

MAX_BLOCKED_TAGS = 200


def change_blocks(command: Command, store: Store) -> Reply:
    chat, blocking = command.place.chat, command.name == "block"
    tags = list(dict.fromkeys(re.findall(r"#[^\s#,.;!?]+", check_argument(command.argument).casefold())))
    # In a reply, "/block #tag" is about the hashtag and not about whoever is answered.
    member = command.member or (command.pointed_at.author if command.pointed_at and not tags else None)
    if not (tags or member):
        raise Refusal(f"Point /{command.name} at a member, or name hashtags, as in /{command.name} #Food.")
    if member and (member.id is None or member.is_bot):
        raise Refusal("That works on members, not on bots or anonymous senders.")
    if tags:
        before = set(store.settings(Place(chat)).blocked_tags)
        after = before.union(tags) if blocking else before.difference(tags)
        if len(after) > MAX_BLOCKED_TAGS:
            raise Refusal(f"A chat can block {MAX_BLOCKED_TAGS} hashtags. Unblock some first.")
        store.save_setting(chat, "blocked_tags", sorted(after))
    if member:
        store.save_block(chat, member, blocking)
    names = [member.name, *tags] if member else tags
    return Reply(f"{command.name.capitalize()}ed here: {', '.join(names)}", private=True)
