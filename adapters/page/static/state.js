// What this tab knows: the server's greeting, the transcript, and who it is chatting as.

export const state = { hello: null, entries: new Map(), persona: sessionStorage.getItem("persona") };

export const person = (id) => [state.hello.bot, ...state.hello.personas].find((someone) => someone.id === id);

export const visibleEntries = () =>
  [...state.entries.values()].filter((entry) => !entry.onlyFor || entry.onlyFor === state.persona);

export function excerpt(entry) {
  if (entry.text && !(entry.pictures.length && entry.text.startsWith("/"))) return entry.text;
  return entry.pictures.length > 1 ? "Album" : entry.pictures.length ? "Photo" : "…";
}

export function choosePersona(id) {
  state.persona = id;
  sessionStorage.setItem("persona", id);
}

export function apply(change) {
  switch (change.type) {
    case "hello":
      state.hello = change;
      if (!person(state.persona)) choosePersona(change.personas[0].id);
      break;
    case "snapshot":
      state.entries = new Map(change.entries.map((entry) => [entry.id, entry]));
      break;
    case "put":
      state.entries.set(change.entry.id, change.entry);
      break;
    case "remove":
      state.entries.delete(change.id);
  }
}
