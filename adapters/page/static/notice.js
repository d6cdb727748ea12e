// The line above the composer that says why something did not work.

import { byId } from "./dom.js";

const SHOWN_MS = 8000;
let timer;

export function notify(text) {
  Object.assign(byId("notice"), { hidden: !text, textContent: text });
  clearTimeout(timer);
  if (text) timer = setTimeout(() => notify(""), SHOWN_MS);
}
