from contextlib import closing
from pathlib import Path

import pytest

from deadpan.bot.events import Chat
from deadpan.bot.store import ChatSettings, Store
from deadpan.inference.types import SetupError
from tests.bot.room import ANN, BOB

GROUP, SUPERGROUP = Chat("telegram", "-1", asks_consent=True), Chat("telegram", "-1001", asks_consent=True)


def test_everything_survives_a_restart(store, bot_settings):
    store.save_consent(GROUP, ANN, True)
    store.save_settings(GROUP, ChatSettings(auto_flag=True, heat="gentle"))
    store.count(GROUP, "roast")
    store.count(GROUP, "roast")
    with closing(Store.open(bot_settings)) as reopened:
        assert reopened.settings(GROUP) == ChatSettings(auto_flag=True, heat="gentle")
        assert reopened.counts(GROUP) == {"roast": 2}
        assert reopened.may_read(GROUP, ANN)
        assert not reopened.may_read(GROUP, BOB)
        assert not reopened.may_read(SUPERGROUP, ANN)


def test_a_chat_moves_once_and_newer_choices_win(store):
    store.save_settings(GROUP, ChatSettings(auto_tags=True))
    for person in (ANN, BOB):
        store.save_consent(GROUP, person, True)
    store.save_consent(SUPERGROUP, BOB, False)
    for _ in range(2):
        store.move_chat(GROUP, SUPERGROUP)
    assert store.settings(SUPERGROUP).auto_tags
    assert [store.consent(SUPERGROUP, person) for person in (ANN, BOB)] == [True, False]
    assert store.consent(GROUP, ANN) is None


def test_a_lost_or_wrong_key_is_an_error(store, bot_settings):
    key = Path(bot_settings.key_file)
    key.write_text("another key")
    with pytest.raises(SetupError, match="not the one"):
        Store.open(bot_settings)
    key.unlink()
    with pytest.raises(SetupError, match="missing"):
        Store.open(bot_settings)
