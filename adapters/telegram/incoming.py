"""Turns Telegram's objects into the bot's events."""

from dataclasses import replace

import telegram
from telegram.constants import ChatMemberStatus, ChatType

from deadpan.adapters.telegram.pictures import pictures_in
from deadpan.adapters.telegram.rendering import ACTION_PREFIX, button_data, is_card
from deadpan.bot.events import NOBODY, Chat, Command, Message, Person, Place, Press, Reaction

PLATFORM = "telegram"


def group_with_id(chat_id: int) -> Chat:
    return Chat(PLATFORM, str(chat_id), asks_consent=True)


def private_chat_with(user_id: int) -> Chat:
    return Chat(PLATFORM, str(user_id), is_private=True)


def to_chat(chat: telegram.Chat) -> Chat:
    return private_chat_with(chat.id) if chat.type == ChatType.PRIVATE else group_with_id(chat.id)


def is_present(member: telegram.ChatMember) -> bool:
    if isinstance(member, telegram.ChatMemberRestricted):
        return member.is_member
    return member.status not in (ChatMemberStatus.LEFT, ChatMemberStatus.BANNED)


def to_place(message: telegram.Message) -> Place:
    # Plain reply chains carry a thread id too. A topic is a long-lived room, so it is never `is_thread`.
    return Place(to_chat(message.chat), str(message.message_thread_id or "") if message.is_topic_message else "")


def to_person(user: telegram.User | None, speaking_as: telegram.Chat | None = None) -> Person:
    if speaking_as:
        # The user beside it is a stand-in that all anonymous admins, or all channels, share.
        return Person(None, speaking_as.title or NOBODY.name)
    return Person(str(user.id), user.full_name, user.is_bot) if user else NOBODY


def is_from_anonymous_admin(message: telegram.Message) -> bool:
    return message.sender_chat is not None and message.sender_chat.id == message.chat.id


def text_of(message: telegram.Message) -> str:
    return message.text or message.caption or ""


def to_message(message: telegram.Message, *, asked_about: bool = False) -> Message:
    replied_to = _replied_to(message)
    return Message(
        str(message.id),
        to_place(message),
        to_person(message.from_user, message.sender_chat),
        message.date.timestamp(),
        text_of(message),
        [] if is_card(message) else pictures_in(message, asked_about=asked_about),
        reply_to=str(replied_to.id) if replied_to else None,
        album=message.media_group_id,
        # The library may append "?thread=None". The bare link finds the topic by itself.
        link=message.link.partition("?")[0] if message.link else None,
    )


def to_command(message: telegram.Message, name: str, argument: str) -> Command:
    post = replace(to_message(message, asked_about=True), text="")
    pointed_at = _pointed_at(message, post)
    if pointed_at is None and message.caption and not post.pictures:
        # Under a video, the command means that video and not some earlier photo.
        pointed_at = post
    # Every item of an album may repeat the caption.
    command_id = f"album {post.album}" if post.album else post.id
    return Command(command_id, post.place, post.author, name, argument, post if post.pictures else None, pointed_at)


def to_press(
    query: telegram.CallbackQuery, data: str, pressed: telegram.MaybeInaccessibleMessage, place: Place
) -> Press:
    if isinstance(pressed, telegram.Message):
        message, is_offered = to_message(pressed), data in button_data(pressed)
    else:
        message, is_offered = Message(str(pressed.message_id), place, NOBODY, 0), False
    author, action = to_person(query.from_user), data.removeprefix(ACTION_PREFIX)
    return Press(f"press {query.id}", author, action, message, is_offered=is_offered)


def to_reactions(change: telegram.MessageReactionUpdated, place: Place) -> list[Reaction]:
    old, new = (
        {reaction.emoji for reaction in reactions if isinstance(reaction, telegram.ReactionTypeEmoji)}
        for reactions in (change.old_reaction, change.new_reaction)
    )
    person = to_person(change.user, change.actor_chat)
    return [Reaction(place, str(change.message_id), person, emoji, added=emoji in new) for emoji in sorted(old ^ new)]


def _replied_to(message: telegram.Message) -> telegram.Message | None:
    # Inside a topic, a message that answers nothing "replies" to the topic's creation notice.
    target = message.reply_to_message
    return None if target is None or target.forum_topic_created else target


def _pointed_at(message: telegram.Message, post: Message) -> Message | None:
    if outside := message.external_reply:
        author = _outside_author(outside, message)
        return Message(post.id, post.place, author, post.sent_at, pictures=pictures_in(outside, asked_about=True))
    if target := _replied_to(message):
        return replace(to_message(target, asked_about=True), place=post.place)
    return None


def _outside_author(outside: telegram.ExternalReplyInfo, message: telegram.Message) -> Person:
    """Who wrote a message quoted from another topic or chat. Consent given here does not cover other chats."""
    if not isinstance(outside.origin, telegram.MessageOriginUser):
        return NOBODY
    user = outside.origin.sender_user
    return to_person(user) if outside.chat == message.chat or user == message.from_user else NOBODY
