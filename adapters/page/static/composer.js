// The box at the bottom: its text, the photos waiting to go, and what is being replied to or edited.

import { act, post } from "./api.js";
import { byId, el, iconButton } from "./dom.js";
import { notify } from "./notice.js";
import { oneTapButtons, preview } from "./pictures.js";
import { excerpt, person, state, visibleEntries } from "./state.js";
import { steerSuggestions, suggest } from "./suggestions.js";

const input = byId("text");
let files = [];
let previewUrls = [];
let replyingTo = null;
let editing = null;

function fitText() {
  input.style.height = "auto";
  input.style.height = `${input.scrollHeight}px`;
}

function setText(text) {
  input.value = text;
  input.dispatchEvent(new Event("input"));
}

function setFiles(chosen) {
  files = chosen;
  previewUrls.forEach((url) => URL.revokeObjectURL(url));
  // Retyped, so that a preview opened in a tab of its own can never be taken for an SVG and run.
  previewUrls = files.map((file) => URL.createObjectURL(file.slice(0, file.size, "image/jpeg")));
  const thumbnails = files.map((file, index) =>
    el(
      "div",
      { class: "staged" },
      preview(file, file.name, previewUrls[index]),
      iconButton("close", `Remove ${file.name}`, () => setFiles(files.filter((other) => other !== file))),
    ),
  );
  const sendWith = (command) => send(`${command} ${input.value.replace(/^\s*\/\w*/, "").trim()}`);
  byId("tray").replaceChildren(...thumbnails, oneTapButtons(sendWith));
  byId("tray").hidden = !files.length;
}

function cancel() {
  if (editing) setText("");
  replyingTo = editing = null;
  renderComposer();
}

export function renderComposer() {
  const target = state.entries.get(editing ?? replyingTo);
  if ((editing && target?.author !== state.persona) || (replyingTo && !target)) return cancel();
  byId("context").hidden = !target;
  if (target) {
    const label = editing ? "Editing" : `Replying to ${person(target.author).name}`;
    byId("context-text").replaceChildren(el("b", {}, label), " ", excerpt(target));
  }
  input.placeholder = `Message as ${person(state.persona).name}`;
  input.maxLength = state.hello.maxTextLength;
}

export function startReply(id) {
  cancel();
  replyingTo = id;
  renderComposer();
  input.focus();
}

export function startEdit(id) {
  cancel();
  editing = id;
  setText(state.entries.get(id).text);
  renderComposer();
  input.focus();
}

export function startCommand(text) {
  if (editing) cancel();
  input.focus();
  setText(text);
}

function brokenLimit(album) {
  const { pictureBytes, albumPictures, albumBytes } = state.hello.limits;
  if (album.at(-1).size > pictureBytes.most) return pictureBytes;
  if (album.length > albumPictures.most) return albumPictures;
  return album.reduce((sum, file) => sum + file.size, 0) > albumBytes.most ? albumBytes : null;
}

export function addFiles(offered) {
  if (!state.hello) return;
  if (editing) cancel();
  notify("");
  const album = [...files];
  for (const file of offered) {
    const limit = brokenLimit([...album, file]);
    if (limit) notify(limit.reason);
    else album.push(file);
  }
  setFiles(album);
  // The welcome promises a roast for the first photo.
  if (files.length && !visibleEntries().length && !input.value) send("/roast");
  else input.focus();
}

async function send(text) {
  if (!state.hello || !(text.trim() || files.length || editing)) return;
  const draft = { typed: input.value, files, replyingTo, editing };
  const sending = editing ? act("edit", { id: editing }, { text }) : post({ text, reply_to: replyingTo }, files);
  if (!editing) setFiles([]);
  setText("");
  cancel();
  if ((await sending) || input.value || files.length) return;
  ({ replyingTo, editing } = draft);
  setText(draft.typed);
  setFiles(draft.files);
  renderComposer();
}

function onKey(event) {
  if (event.isComposing) return;
  if (steerSuggestions(event)) event.preventDefault();
  else if (event.key === "Escape") cancel();
  else if (event.key === "ArrowUp" && !input.value) byId("log").lastChild?.focus();
  else if (event.key === "Enter" && !event.shiftKey) {
    event.preventDefault();
    byId("composer").requestSubmit();
  }
}

export function setUpComposer() {
  byId("composer").addEventListener("submit", (event) => {
    event.preventDefault();
    notify("");
    send(input.value);
    input.focus();
  });
  input.addEventListener("keydown", onKey);
  input.addEventListener("input", () => {
    fitText();
    suggest(editing ? "" : input.value);
  });
  input.addEventListener("blur", () => suggest(""));
  byId("cancel").addEventListener("click", cancel);
  byId("slash").addEventListener("click", () => {
    input.focus();
    if (!input.value) setText("/");
    suggest("/");
  });
}
