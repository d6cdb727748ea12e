// The three ways in for a photo: drop, paste and pick.

import { addFiles } from "./composer.js";
import { byId } from "./dom.js";

const carriesFiles = (event) => event.dataTransfer.types.includes("Files");

export function setUpIntake() {
  const picker = byId("picker");
  for (const id of ["attach", "choose"]) byId(id).addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    addFiles([...picker.files]);
    picker.value = "";
  });

  document.addEventListener("paste", (event) => {
    if (!event.clipboardData.files.length) return;
    event.preventDefault();
    addFiles([...event.clipboardData.files]);
  });

  const dropzone = byId("dropzone");
  document.addEventListener("dragover", (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    dropzone.hidden = false;
  });
  dropzone.addEventListener("dragleave", () => (dropzone.hidden = true));
  document.addEventListener("drop", (event) => {
    dropzone.hidden = true;
    if (!carriesFiles(event)) return;
    event.preventDefault();
    addFiles([...event.dataTransfer.files]);
  });
}
