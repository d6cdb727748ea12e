// Talks to the server. Addresses are relative, because the access token, if any, is part of the path.

import { notify } from "./notice.js";
import { state } from "./state.js";

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 4000;
let previous = Promise.resolve();

export function listen(onChange, onConnection, retryMs = FIRST_RETRY_MS) {
  const socket = new WebSocket(new URL("events", location.href).href.replace(/^http/, "ws"));
  socket.onmessage = (event) => {
    const change = JSON.parse(event.data);
    onChange(change);
    if (change.type === "snapshot") {
      retryMs = FIRST_RETRY_MS;
      onConnection(true);
    }
  };
  socket.onclose = () => {
    onConnection(false);
    setTimeout(() => listen(onChange, onConnection, Math.min(retryMs * 2, LONGEST_RETRY_MS)), retryMs);
  };
}

// Resolves to whether it worked. Requests go in turn, so that a command cannot overtake its photo.
function request(path, body) {
  previous = previous.then(async () => {
    try {
      const response = await fetch(path, { method: "POST", body });
      if (!response.ok) notify(await response.text());
      return response.ok;
    } catch {
      notify("That didn't get through. Is Deadpan still running?");
      return false;
    }
  });
  return previous;
}

export function post(fields, files = []) {
  const form = new FormData();
  form.append("post", JSON.stringify({ persona: state.persona, ...fields }));
  for (const file of files) form.append("picture", file, "picture");
  return request("messages", form);
}

export const act = (type, entry, fields = {}) =>
  request("actions", JSON.stringify({ type, entry: entry.id, persona: state.persona, ...fields }));
