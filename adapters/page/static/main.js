import { listen } from "./api.js";
import { renderComposer, setUpComposer } from "./composer.js";
import { byId } from "./dom.js";
import { setUpIntake } from "./intake.js";
import { renderLog, setUpLog } from "./log.js";
import { renderSide } from "./side.js";
import { apply } from "./state.js";

function render() {
  renderLog();
  renderComposer();
}

function onChange(change) {
  apply(change);
  if (change.type === "hello") renderSide(render);
  else render();
}

function onConnection(isConnected) {
  byId("offline").hidden = isConnected;
  document.body.dataset.connected = isConnected;
}

setUpLog();
setUpComposer();
setUpIntake();
listen(onChange, onConnection);
// On a phone, focus would raise the keyboard over the welcome.
if (matchMedia("(hover: hover)").matches) byId("text").focus();
