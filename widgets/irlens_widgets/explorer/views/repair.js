/** The Repair view: each change with its diff, what is left, and how to get the result. */

import { fill, h, messageOf } from "../../common/dom.js";
import { contents } from "./document.js";

/** @import { View } from "../explorer.js" */
/** @import { Store } from "../store.js" */

const BEFORE =
  "Repair removes each fault by the smallest change that does it, and verifies the result. What it did appears here.";

/** @type {View} */
export const view = {
  title: "Repair",
  place: 60,
  create,
  isOffered: ({ summary }) => summary.repairs > 0 || summary.task?.name === "repair",
};

/** @param {Store} store */
function create(store) {
  const element = h("div", { class: "repair" });
  let shown = -1;

  async function update() {
    const { repairs } = store.summary;
    if (repairs === shown) return;
    shown = repairs;
    if (!repairs) return fill(element, h("p", { class: "muted" }, BEFORE));
    try {
      const repaired = await store.host.ask(["repaired", repairs]);
      if (repairs === shown) fill(element, ...contents(store, repaired));
    } catch (error) {
      fill(element, h("p", { class: "error" }, messageOf(error)));
    }
  }

  return { element, update };
}
