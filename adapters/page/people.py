"""Who is in the page's chat. They are parts for one visitor to play, not accounts."""

from deadpan.bot.events import Chat, Person, Place

PLACE = Place(Chat("page", "local"))
DEADPAN = Person("deadpan", "Deadpan", is_bot=True)
PERSONAS = {name.lower(): Person(name.lower(), name) for name in ("You", "Friend", "Neighbour", "Cousin")}
ADMIN = PERSONAS["you"]
