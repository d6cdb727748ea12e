// Shows a picture, or a placeholder where the browser cannot, and the one-tap commands that go with it.

import { button, el, icon } from "./dom.js";

const ONE_TAP = { Roast: "/roast", Poem: "/poem", Tags: "/tags" };

const readableSize = (bytes) => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);

function placeholder({ type, size }) {
  const kind = type.startsWith("image/") ? `${type.slice("image/".length).toUpperCase()} picture` : "File";
  const detail = el("small", {}, `${readableSize(size)} · no preview`);
  return el("span", { class: "placeholder" }, icon("picture"), el("b", {}, kind), detail);
}

export function preview(file, alt, src = `pictures/${file.id}`) {
  return el("img", { src, alt, draggable: false, error: (event) => event.target.replaceWith(placeholder(file)) });
}

export const oneTapButtons = (run) =>
  el(
    "div",
    { class: "one-tap" },
    Object.entries(ONE_TAP).map(([label, command]) => button({ class: "pill", click: () => run(command) }, label)),
  );
