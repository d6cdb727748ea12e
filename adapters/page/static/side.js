// The side panel: who to chat as, and the commands.

import { startCommand } from "./composer.js";
import { button, byId, el } from "./dom.js";
import { avatar } from "./entry.js";
import { choosePersona, state } from "./state.js";

export function renderSide(onPersona) {
  const personas = state.hello.personas.map(({ id, name, admin }) => {
    const change = () => {
      choosePersona(id);
      onPersona();
    };
    const radio = el("input", { type: "radio", name: "persona", "aria-label": name, change });
    radio.checked = id === state.persona;
    return el("label", {}, radio, avatar(id), el("span", { class: "name" }, name), admin && el("small", {}, "admin"));
  });
  byId("personas").replaceChildren(...personas);

  const commands = state.hello.commands.map(({ name, about }) =>
    button({ title: about, click: () => startCommand(`/${name} `) }, `/${name}`),
  );
  byId("commands").replaceChildren(...commands);
}
