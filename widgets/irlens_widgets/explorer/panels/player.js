/** Step, play and slide through the stages. */

import { fill, h, iconButton } from "../../common/dom.js";

/** @import { Store } from "../store.js" */

const PLAY_MS = 900;

/** @param {Store} store */
export function player(store) {
  /** @param {{target: HTMLInputElement}} event */
  const oninput = ({ target }) => store.go(store.order()[target.valueAsNumber].id);
  const slider = h("input", { type: "range", min: 0, "aria-label": "Stage", oninput });
  const buttons = h("span", { class: "buttons" });
  /** @type {object | null} identifies the current playback */
  let playing = null;

  async function toggle() {
    const mine = (playing = playing ? null : {});
    if (mine && !store.neighbour(1)) await store.go("0");
    update();
    while (mine && playing === mine) {
      await new Promise((resolve) => setTimeout(resolve, PLAY_MS));
      if (playing === mine) await store.step(1);
      if (playing === mine && (!store.neighbour(1) || !slider.isConnected)) playing = null;
      update();
    }
  }

  function update() {
    const order = store.order();
    slider.max = String(order.length - 1);
    slider.value = String(order.findIndex((entry) => entry.id === store.stage));
    const play = iconButton(
      playing ? "pause" : "play",
      playing ? "Pause (Space)" : "Play (Space)",
      toggle,
    );
    play.dataset.key = "play";
    fill(
      buttons,
      iconButton("left", "Previous change (←)", () => store.step(-1)),
      play,
      iconButton("right", "Next change (→)", () => store.step(1)),
    );
  }

  store.watch(update);
  return { element: h("div", { class: "player" }, buttons, slider), toggle };
}
