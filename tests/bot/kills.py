"""Kills a process that is writing to the store, again and again, and checks the database after each.

python kills.py FOLDER COUNT. It is a program of its own, because forking pytest would copy its threads' locks.
"""

import json
import os
import random
import signal
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

from deadpan.bot.config import BotSettings
from deadpan.bot.events import Chat, Person
from deadpan.bot.store import Store

CHATS = Chat("test", "1"), Chat("test", "2")
MEMBERS = [Person(str(number), "") for number in range(10)]


def write_forever(settings, confirmations):
    store = Store.open(settings)
    while True:
        store.move_chat(*CHATS)
        store.move_chat(*reversed(CHATS))
        store.count(CHATS[0], "writes")
        os.write(confirmations, b".")


def kill_a_writer(settings, chance):
    """Return whether it left a transaction unfinished, and how many writes it had confirmed."""
    journal, (reader, writer) = Path(f"{settings.database}-journal"), os.pipe()
    journal.unlink(missing_ok=True)  # The last check has rolled it back. SQLite may leave an unused one behind.
    if not (child := os.fork()):
        try:
            write_forever(settings, writer)
        finally:
            os._exit(1)
    os.close(writer)
    time.sleep(chance.uniform(0, 0.02))
    # A journal exists only in the middle of a write.
    while not journal.exists():
        assert os.waitpid(child, os.WNOHANG) == (0, 0), "the writer failed"
        time.sleep(0.0001)
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    with os.fdopen(reader, "rb") as pipe:
        return journal.exists(), len(pipe.read())


def check(settings, is_set_up, confirmed):
    with closing(Store.open(settings)) as store:
        if not is_set_up:
            for member in MEMBERS:
                store.save_consent(CHATS[0], member, False)
        # A move is whole or has not happened.
        opt_outs = sorted(sum(store.consent(chat, member) is False for member in MEMBERS) for chat in CHATS)
        assert opt_outs == [0, len(MEMBERS)], opt_outs
        assert sum(store.counts(chat).get("writes", 0) for chat in CHATS) >= confirmed
    with closing(sqlite3.connect(settings.database)) as db:
        assert db.execute("pragma integrity_check").fetchall() == [("ok",)]


def main(folder, wanted):
    chance, kills, mid_write, during_set_up, confirmed = random.Random(0), 0, 0, 0, 0
    while mid_write < wanted:
        # Every tenth starts with no files, and so is killed while it migrates or soon after.
        name, is_set_up = f"{folder}/{kills // 10}", kills % 10 > 0
        settings = BotSettings(database=f"{name}.db", key_file=f"{name}.key")
        unfinished, writes = kill_a_writer(settings, chance)
        confirmed = writes + (confirmed if is_set_up else 0)
        check(settings, is_set_up, confirmed)
        kills, mid_write, during_set_up = (
            kills + 1,
            mid_write + unfinished,
            during_set_up + (not is_set_up and not writes),
        )
    print(json.dumps({"kills": kills, "mid_write": mid_write, "during_set_up": during_set_up}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
