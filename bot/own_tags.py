"""`/addtag` and `/removetag`: hashtags of the chat's own, which the bot offers when a post suits them."""

from deadpan.bot.commands import check_argument
from deadpan.bot.events import Command, Place, Reply
from deadpan.bot.store import Store
from deadpan.inference.tag_text import LONGEST_TAG, is_valid
from deadpan.inference.types import MAX_OWN_TAGS, Refusal


def change_own_tags(command: Command, store: Store) -> Reply:
    chat, adding = command.place.chat, command.name == "addtag"
    tags = check_argument(command.argument).replace("#", " ").replace(",", " ").split()
    if not tags:
        raise Refusal(f"Name some hashtags, as in /{command.name} #SourdoughSunday.")
    if not all(map(is_valid, tags)):
        raise Refusal(f"A hashtag is 2 to {LONGEST_TAG} letters, digits or underscores, with at least one letter.")
    named = {tag.casefold(): tag for tag in tags}
    own = [tag for tag in store.settings(Place(chat)).own_tags if tag.casefold() not in named]
    if adding and len(own := [*own, *named.values()]) > MAX_OWN_TAGS:
        raise Refusal(f"A chat can have {MAX_OWN_TAGS} hashtags of its own. Remove some first.")
    store.save_setting(chat, "own_tags", own)
    return Reply(f"{'Added' if adding else 'Removed'} here: #{' #'.join(named.values())}", private=True)
