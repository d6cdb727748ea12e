import json
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from deadpan.bot.chat_settings import ChatSettings
from deadpan.bot.events import Chat, Message, Person, Place
from deadpan.bot.store import Store
from deadpan.inference.types import SetupError
from tests.bot.room import ANN, BOB

GROUP, SUPERGROUP = Chat("telegram", "-1", asks_consent=True), Chat("telegram", "-1001", asks_consent=True)


def test_everything_survives_a_restart(store, bot_settings):
    store.save_consent(GROUP, ANN, True)
    store.save_setting(GROUP, "auto_flag", True)
    store.save_setting(GROUP, "heat", "gentle")
    store.count(GROUP, "roast")
    store.count(GROUP, "roast")
    with closing(Store.open(bot_settings)) as reopened:
        assert reopened.settings(Place(GROUP)) == ChatSettings(auto_flag=True, heat="gentle")
        assert reopened.counts(GROUP) == {"roast": 2}
        assert reopened.may_read(GROUP, ANN)
        assert not reopened.may_read(GROUP, BOB)
        assert not reopened.may_read(SUPERGROUP, ANN)


def test_a_chat_moves_once_and_newer_choices_win(store):
    store.save_setting(GROUP, "auto_tags", True)
    for person in (ANN, BOB):
        store.save_consent(GROUP, person, True)
    store.save_consent(SUPERGROUP, BOB, False)
    for _ in range(2):
        store.move_chat(GROUP, SUPERGROUP)
    assert store.settings(Place(SUPERGROUP)).auto_tags
    assert [store.consent(SUPERGROUP, person) for person in (ANN, BOB)] == [True, False]
    assert store.consent(GROUP, ANN) is None


def test_a_lost_or_wrong_key_is_an_error(store, bot_settings):
    key = Path(bot_settings.key_file)
    key.write_text("another key")
    with pytest.raises(SetupError, match="not the one"):
        Store.open(bot_settings)
    for lose in (lambda: key.write_text(""), key.unlink):
        lose()
        with pytest.raises(SetupError, match="missing"):
            Store.open(bot_settings)


def test_a_database_of_the_first_schema_keeps_everything_but_its_plain_ids(bot_settings):
    with closing(sqlite3.connect(bot_settings.database)) as old:
        old.executescript(Path(__file__).with_name("first_schema.sql").read_text())
    # Migrating with this key would hash the chats beyond recovery.
    Path(bot_settings.key_file).write_text("another key")
    with pytest.raises(SetupError, match="not the one"):
        Store.open(bot_settings)

    Path(bot_settings.key_file).write_text("0123456789abcdef" * 4)
    before = Path(bot_settings.database).read_bytes()
    with closing(Store.open(bot_settings, as_copy=True)) as copy:
        assert copy.consent(GROUP, ANN) and Path(bot_settings.database).read_bytes() == before
    member = Person("31415926535", "Pi")
    private = Chat("telegram", member.id, is_private=True)
    for _ in range(2):
        with closing(Store.open(bot_settings)) as store:
            assert store.settings(Place(GROUP)) == ChatSettings(auto_flag=True, heat="gentle")
            assert (store.consent(GROUP, ANN), store.consent(private, member)) == (True, False)
            assert store.counts(private) == {"roast": 1}
    assert member.id.encode() not in Path(bot_settings.database).read_bytes()


def test_deleting_a_chat_empties_every_table_and_no_table_holds_a_members_id(store, bot_settings):
    member = Person("31415926535", "Pi")
    chat = Chat("telegram", member.id)
    store.save_setting(chat, "roast", False, "7")
    store.save_consent(chat, member, True)
    store.save_block(chat, member, True)
    store.count(chat, "roast")
    store.mark(chat, f"was {chat.name}")
    store.save_fame(Message("1", Place(chat), member, time.time()), 2)
    store.save_roster("bot", [chat])
    assert member.id.encode() not in Path(bot_settings.database).read_bytes()
    with closing(sqlite3.connect(bot_settings.database)) as db:
        query = (
            "select name from sqlite_master where type = 'table' and name not in ('key_check', '_sqlite_migrations')"
        )
        counts = [f"select count(*) from {table}" for (table,) in db.execute(query)]
        assert {db.execute(count).fetchone() for count in counts} == {(1,)}
        store.delete_chat(chat)
        assert {db.execute(count).fetchone() for count in counts} == {(0,)}


def test_one_accounts_roster_never_deletes_anothers_chats(store):
    store.save_consent(GROUP, ANN, False)
    store.save_roster("live", [GROUP])
    store.save_roster("trial", [])
    assert store.consent(GROUP, ANN) is False
    store.save_roster("live", [])
    assert store.consent(GROUP, ANN) is None


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_killed_mid_write_100_times_it_opens_whole(tmp_path):
    command = [sys.executable, Path(__file__).with_name("kills.py"), tmp_path, "100"]
    outcome = json.loads(subprocess.check_output(command))
    assert outcome["mid_write"] == 100 and outcome["during_set_up"] > 0
