// Draws one message.

import { act, post } from "./api.js";
import { startEdit, startReply } from "./composer.js";
import { button, byId, el, icon, iconButton } from "./dom.js";
import { oneTapButtons, preview } from "./pictures.js";
import { excerpt, person, state } from "./state.js";

const THINKING = {
  roast: "Taking it all in",
  poem: "Having a feeling",
  tags: "Consulting the algorithm",
  funniest: "Checking for jokes",
};
const drawnFrom = new WeakMap();

export function avatar(id) {
  if (id === state.hello.bot.id) return el("img", { class: "avatar", src: "static/face.svg", alt: "" });
  return el("span", { class: "avatar", "data-person": id, "aria-hidden": true }, person(id).name[0]);
}

function jumpTo(id) {
  const target = byId(`entry-${id}`);
  target?.scrollIntoView({ block: "center" });
  target?.focus({ preventScroll: true });
  target?.animate({ backgroundColor: ["#f2c23066", "transparent"] }, 1800);
}

function heading(entry) {
  const time = new Date(entry.sentAt * 1000).toLocaleTimeString([], { hour: "numeric", minute: "2-digit" });
  const command = entry.command && el("code", {}, `/${entry.command} ${entry.argument}`.trim());
  return el(
    "header",
    {},
    el("b", { "data-person": entry.author }, person(entry.author).name),
    command && el("span", { class: "asked" }, `${person(entry.asker).name} asked for `, command),
    el("time", {}, time),
  );
}

function pointer(className, label, id, pictureId) {
  const target = state.entries.get(id);
  if (!target) return el("p", { class: `${className} gone` }, "That message is gone.");
  const picture = target.pictures.find((each) => each.id === pictureId) ?? target.pictures[0];
  return button(
    { class: className, click: () => jumpTo(id) },
    picture && preview(picture, ""),
    el("b", {}, label ?? person(target.author).name),
    el("span", { class: "excerpt" }, excerpt(target)),
  );
}

function album(entry) {
  const figures = entry.pictures.map((picture) =>
    el(
      "figure",
      {},
      preview(picture, `Photo from ${person(entry.author).name}`),
      oneTapButtons((text) => post({ text, reply_to: entry.id, picture: picture.id })),
    ),
  );
  return el("div", { class: figures.length > 1 ? "pictures album" : "pictures" }, figures);
}

function card(entry) {
  const [file] = entry.pictures;
  const link = { class: "poem-card", href: `pictures/${file.id}`, download: "deadpan-card.jpg", title: "Save the card" };
  return el("a", link, preview(file, entry.cardAltText));
}

function text(entry) {
  const isTags = entry.author === state.hello.bot.id && /^(#\S+ ?)+$/.test(entry.text);
  if (isTags) {
    const tags = entry.text.split(" ").flatMap((tag, index) => [index > 0 && " ", el("span", {}, tag)]);
    return el("p", { class: "text tags" }, tags);
  }
  return el("p", { class: "text" }, entry.text);
}

function thinking(entry) {
  const dots = el("span", { class: "dots", "aria-hidden": true }, el("i"), el("i"), el("i"));
  return el("p", { class: "thinking" }, THINKING[entry.command] ?? "Thinking", dots);
}

function buttons(entry) {
  const press = (action) => state.entries.get(entry.id)?.working || act("press", entry, { action });
  const pills = entry.buttons.map(({ label, action }) => button({ class: "pill", click: () => press(action) }, label));
  return el("div", { class: "buttons" }, pills);
}

const hasReacted = (entry, emoji) => Boolean(state.entries.get(entry.id)?.reactions[emoji]?.includes(state.persona));
const toggleReaction = (entry, emoji) => act("react", entry, { emoji, added: !hasReacted(entry, emoji) });

function reaction(entry, emoji, people) {
  if (people.includes(state.hello.bot.id)) return el("span", { class: "pill flag" }, `${emoji} Objectively funny`);
  const title = people.map((id) => person(id).name).join(", ");
  const click = () => toggleReaction(entry, emoji);
  return button({ class: "pill", title, "aria-pressed": hasReacted(entry, emoji), click }, `${emoji} ${people.length}`);
}

function tools(entry) {
  const isOwn = entry.author === state.persona;
  const react = (emoji) =>
    button({ class: "icon", "aria-label": `React with ${emoji}`, click: () => toggleReaction(entry, emoji) }, emoji);
  return el(
    "div",
    { class: "tools", role: "group", "aria-label": "Message actions" },
    state.hello.reactions.map(react),
    iconButton("reply", "Reply", () => startReply(entry.id)),
    isOwn && iconButton("edit", "Edit", () => startEdit(entry.id)),
    (isOwn || person(state.persona).admin) && iconButton("delete", "Delete", () => act("delete", entry)),
  );
}

function privacy(entry) {
  const dismiss = button({ click: () => act("delete", entry) }, "Dismiss");
  return el("p", { class: "only-for" }, icon("lock"), `Only ${person(entry.onlyFor).name} can see this`, dismiss);
}

// Each section is what it depends on, and how to draw it. Redrawing no more than changed keeps focus and pictures.
function sections(entry) {
  const look = (id) => state.entries.has(id) && excerpt(state.entries.get(id));
  const { replyTo, links, pictures, cardAltText, onlyFor } = entry;
  const reactions = Object.entries(entry.reactions);
  const quoted = !links.some((link) => link.entry === replyTo) && replyTo;
  const drawLink = (link) => pointer("link", link.label, link.entry);
  const drawReaction = ([emoji, people]) => reaction(entry, emoji, people);
  return [
    [true, () => heading(entry)],
    [quoted && [look(quoted)], () => pointer("quote", null, quoted, entry.aboutPicture)],
    [!cardAltText && entry.text, () => text(entry)],
    [entry.edited, () => el("small", { class: "edited" }, "edited")],
    [pictures.length && pictures, () => (cardAltText ? card(entry) : album(entry))],
    [links.length && links.map((link) => look(link.entry)), () => el("div", { class: "links" }, links.map(drawLink))],
    [entry.working && !entry.text, () => thinking(entry)],
    [entry.buttons.length && entry.buttons, () => buttons(entry)],
    [reactions.length && [reactions, state.persona], () => el("div", { class: "reactions" }, reactions.map(drawReaction))],
    [onlyFor, () => privacy(entry)],
    [!onlyFor && state.persona, () => tools(entry)],
  ];
}

function replaceKeepingFocus(old, fresh) {
  const focused = [...old.querySelectorAll("button")].indexOf(document.activeElement);
  const article = old.closest("article");
  old.replaceWith(fresh);
  if (focused >= 0) (fresh.querySelectorAll("button")[focused] ?? article).focus({ preventScroll: true });
}

export function createEntry(entry) {
  const body = el("div", { class: "body" }, sections(entry).map(() => el("span", { hidden: "" })));
  const attributes = { id: `entry-${entry.id}`, class: "entry", tabindex: -1, "data-author": entry.author };
  return el("article", { ...attributes, "data-command": entry.command }, avatar(entry.author), body);
}

export function updateEntry(article, entry) {
  article.setAttribute("aria-busy", entry.working);
  article.classList.toggle("private", Boolean(entry.onlyFor));
  sections(entry).forEach(([source, draw], index) => {
    const old = article.lastChild.children[index];
    const signature = source ? JSON.stringify(source) : undefined;
    if (drawnFrom.get(old) === signature) return;
    const fresh = source ? draw() : el("span", { hidden: "" });
    drawnFrom.set(fresh, signature);
    replaceKeepingFocus(old, fresh);
  });
}
