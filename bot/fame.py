"""`/funniest week`: a hall of fame, kept as message ids and counts of the people who laughed."""

from deadpan.bot.events import Link, Place, Reply
from deadpan.bot.laughter import lines_of
from deadpan.bot.memory import Memory
from deadpan.bot.moderation import controls
from deadpan.bot.ranking import can_win
from deadpan.bot.store import Store
from deadpan.inference.laughter import laughers

SHOWN = 5
FEWEST_LAUGHS = 2  # No model reads these messages, and a single "lol" may be nerves.


class Fame:
    def __init__(self, store: Store, memory: Memory) -> None:
        self._store, self._memory = store, memory

    def recount(self, place: Place) -> None:
        """Call it when someone laughs, or takes a laugh back."""
        if not self._store.settings(place).funniest:
            return
        room, messages = self._memory.room(place), self._memory.messages(place)
        lines = lines_of(messages)
        authors = {line.speaker: messages[index].author.id for index, line in lines.items()}
        for index, speakers in zip(lines, laughers(list(lines.values())), strict=True):
            message = messages[index]
            people = len({authors[speaker] for speaker in speakers} | room.laughers(message.id))
            laughs = people if can_win(message) and people >= FEWEST_LAUGHS else 0
            if laughs != room.fame.get(message.id, 0):
                room.fame[message.id] = laughs
                if laughs:
                    self._store.save_fame(message, laughs)
                else:
                    self._store.drop_fame(place, [message.id])

    def answer(self, place: Place) -> Reply:
        best = self._store.fame(place, SHOWN)
        if not best:
            return Reply(f"Nothing has made {FEWEST_LAUGHS} people laugh here this week. Not that I saw.")
        return Reply(
            "This week's hall of fame:",
            controls(self._store, best[0]),
            [Link(f"{number}. {message.laughs} people laughed", message) for number, message in enumerate(best, 1)],
            about=best[0] if best[0].place == place else None,
        )
