/** The strip that shows long work while it runs, or why it failed. */

import { fill, h, icon } from "../../shared/dom.js";

/** @import { Store } from "../store.js" */

/** @param {Store} store */
export function taskStrip(store) {
  const text = h("span", { class: "activity" });
  const cancel = h("button", { onclick: () => store.host.cancel() }, "Cancel");
  const sign = h("span", {});
  const element = h("div", { class: "task", role: "status" }, sign, text, cancel);
  let running = false;
  store.watch(() => {
    const { task } = store.summary;
    element.hidden = !task;
    cancel.hidden = !task?.activity;
    text.textContent = task?.activity ?? `Could not ${task?.name}: ${task?.error}`;
    if (running && task?.activity) return; // A new spinner would start its turn again.
    running = !!task?.activity;
    fill(
      sign,
      running ? h("span", { class: "spinner" }) : h("span", { class: "error" }, icon("error")),
    );
  });
  return element;
}
