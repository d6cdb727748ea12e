// The list that opens on "/": commands first, then a command's keywords.

import { byId, el } from "./dom.js";
import { state } from "./state.js";

const list = byId("suggestions");
const input = byId("text");
let options = [];
let active = -1;

function optionsFor(text) {
  const [, name, keyword] = /^\/(\w*)(?: (\w*))?$/.exec(text.toLowerCase()) ?? [];
  if (name === undefined || !state.hello) return [];
  const { commands } = state.hello;
  if (keyword === undefined) {
    const matching = commands.filter((command) => command.name.startsWith(name));
    return matching.map((command) => ({ text: `/${command.name}`, about: command.about }));
  }
  const choices = commands.find((command) => command.name === name)?.choices ?? [];
  return choices.filter((choice) => choice.startsWith(keyword)).map((choice) => ({ text: `/${name} ${choice}` }));
}

function accept(option) {
  input.value = `${option.text} `;
  input.dispatchEvent(new Event("input"));
  input.focus();
}

function draw() {
  list.hidden = !options.length;
  const rows = options.map((option, index) =>
    el(
      "div",
      {
        id: `suggestion-${index}`,
        role: "option",
        "aria-selected": index === active,
        mousedown: (event) => event.preventDefault(),
        click: () => accept(option),
      },
      el("code", {}, option.text),
      option.about,
    ),
  );
  list.replaceChildren(...rows);
  input.setAttribute("aria-activedescendant", rows[active]?.id ?? "");
  rows[active]?.scrollIntoView({ block: "nearest" });
}

export function suggest(text) {
  options = optionsFor(text);
  // Keywords are optional, so Enter must still send what was typed.
  active = text.includes(" ") ? -1 : 0;
  draw();
}

// Returns whether the list used the key.
export function steerSuggestions({ key, shiftKey }) {
  if (!options.length) return false;
  const chosen = options[active];
  if (key === "ArrowDown") active = (active + 1) % options.length;
  else if (key === "ArrowUp") active = (active > 0 ? active : options.length) - 1;
  else if (key === "Escape") options = [];
  else if (key === "Tab" && !shiftKey) accept(chosen ?? options[0]);
  else if (key === "Enter" && chosen && chosen.text !== input.value.toLowerCase()) accept(chosen);
  else return false;
  draw();
  return true;
}
