// Starts the explorer and Present's picture in the file that `churnsift explore` writes.

import { Explorer } from "./explorer.js";
import drawPicture from "./picture.js";

const stored = JSON.parse(document.querySelector("script[type='application/json']").textContent);
const offline = new Explorer(document.querySelector(".cs-explorer"), stored.content);
offline.state.hasServer = false;
offline.hear(stored.news);
offline.usePlotly(Reflect.get(window, "Plotly"));

const views = [...document.querySelectorAll("main")], buttons = [...document.querySelectorAll("header button")];
for (const pressed of buttons) {
  pressed.addEventListener("click", () => {
    buttons.forEach((button, k) => button.ariaPressed = String(!(views[k].hidden = button !== pressed)));
    if (!views[1].hidden) drawPicture({ data: stored.picture, parentElement: views[1], setStateValue: () => {} });
  });
}
