/** The Cause view: what Bisect, Reduce and Report have found about one finding. */

import { fill, h, messageOf } from "../../common/dom.js";
import { contents } from "./document.js";

/** @import { View } from "../explorer.js" */
/** @import { Store } from "../store.js" */

/** @type {View} */
export const view = {
  title: "Cause",
  place: 50,
  create,
  isOffered: (store) => store.followed() >= 0,
};

/** @param {Store} store */
function create(store) {
  const element = h("div", { class: "cause" });
  let shown = "";

  async function update() {
    const index = store.followed();
    const progress = store.summary.findings[index]?.progress;
    const key = `${index} ${progress}`;
    if (key === shown) return;
    shown = key;
    if (!progress)
      return fill(element, h("p", { class: "muted" }, "What Bisect and Reduce find appears here."));
    try {
      const found = await store.host.ask(["case", index, progress]);
      if (key === shown) fill(element, ...contents(store, found));
    } catch (error) {
      fill(element, h("p", { class: "error" }, messageOf(error)));
    }
  }

  return { element, update };
}
