// Keeps the list of messages in step with the transcript, and scrolled to its end.

import { byId } from "./dom.js";
import { createEntry, updateEntry } from "./entry.js";
import { state, visibleEntries } from "./state.js";

const NEAR_END_PX = 80;
const SAME_BREATH_SECONDS = 300;
const log = byId("log");
const scroller = byId("scroller");
let following = true;
let lastScrollTop = 0;

function continues(entry, before) {
  const isSameSpeaker = before?.author === entry.author && entry.author !== state.hello.bot.id;
  return isSameSpeaker && entry.sentAt - before.sentAt < SAME_BREATH_SECONDS;
}

function follow() {
  if (following && log.firstChild) scroller.scrollTop = scroller.scrollHeight;
}

export function renderLog() {
  const entries = visibleEntries();
  const wanted = new Set(entries.map((entry) => `entry-${entry.id}`));
  for (const article of [...log.children].filter((child) => !wanted.has(child.id))) {
    if (article.contains(document.activeElement)) (article.previousSibling ?? byId("text")).focus();
    article.remove();
  }
  entries.forEach((entry, index) => {
    let article = byId(`entry-${entry.id}`);
    if (!article) {
      article = log.insertBefore(createEntry(entry), log.children[index] ?? null);
      following ||= index === entries.length - 1 && [entry.author, entry.asker].includes(state.persona);
    }
    article.classList.toggle("continues", continues(entry, entries[index - 1]));
    updateEntry(article, entry);
  });
  byId("welcome").hidden = entries.length > 0;
  follow();
}

export function setUpLog() {
  // A picture that loads also moves the end away, so only scrolling up stops the following.
  scroller.addEventListener("scroll", () => {
    if (scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END_PX) following = true;
    else if (scroller.scrollTop < lastScrollTop) following = false;
    lastScrollTop = scroller.scrollTop;
  });
  const sizes = new ResizeObserver(follow);
  sizes.observe(log);
  sizes.observe(scroller);

  // A touch screen has no hover, so a tap shows a message's actions.
  document.addEventListener("click", ({ target }) => {
    const tapped = target.closest("button") ? null : target.closest(".entry");
    for (const article of log.children) {
      article.classList.toggle("selected", article === tapped && !article.classList.contains("selected"));
    }
  });
  log.addEventListener("keydown", (event) => {
    const article = event.target.closest(".entry");
    const moves = { ArrowUp: article.previousSibling, ArrowDown: article.nextSibling ?? byId("text") };
    const next = event.key === "Escape" ? byId("text") : moves[event.key];
    if (!next) return;
    event.preventDefault();
    next.focus();
  });
}
