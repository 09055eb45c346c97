/** The strip that shows long work: waiting, running, and how it ended. Under it, what Verify covered. */

import { fill, h, icon } from "../../common/dom.js";

/** @import { Store } from "../store.js" */
/** @import { Task } from "../types.js" */

/** @param {string} name */
const titleOf = (name) =>
  name.endsWith("page") ? "Export" : name.charAt(0).toUpperCase() + name.slice(1);

/** @type {(task: Task) => [sign: "spinner" | "check" | "note" | "error", words: string]} */
function account({ name, state, activity, error }) {
  const title = titleOf(name);
  if (state === "gone") return ["error", `${name && `${title} did not finish. `}${activity}`];
  if (activity) return ["spinner", `${title}: ${activity}`];
  if (state === "done") return ["check", `${title} finished.`];
  if (state === "cancelled") return ["note", `${title} was cancelled.`];
  return ["error", `Could not ${name}: ${error}`];
}

/** @param {Store} store */
function strip(store) {
  const [sign, text] = [h("span", {}), h("span", { class: "activity" })];
  let [dismissed, drawn] = [false, ""];
  // One button for both, so that it keeps the focus when the task ends.
  const button = h("button", { onclick });
  const element = h("div", { class: "task", role: "status" }, sign, text, button);

  function onclick() {
    if (store.summary.task?.activity) return store.host.cancel();
    dismissed = true;
    /** @type {HTMLElement | null} */ (element.closest("[tabindex]"))?.focus({
      preventScroll: true,
    });
    update();
  }

  function update() {
    const { task } = store.summary;
    if (task?.activity) dismissed = false;
    element.hidden = !task || dismissed;
    if (!task) return;
    const [kind, words] = account(task);
    if (text.textContent !== words) text.textContent = words;
    button.textContent = task.activity ? "Cancel" : "Dismiss";
    button.hidden = task.state === "gone" || task.name === "stop";
    if (kind === drawn) return; // A new spinner would start its turn again.
    drawn = kind;
    const colour = kind === "check" ? "muted" : kind;
    fill(sign, h("span", { class: colour }, kind !== "spinner" && icon(kind)));
  }

  store.watch(update);
  return element;
}

/**
 * Open if there is no finding to read instead.
 * @param {Store} store
 */
function coverage(store) {
  const list = h("ul", {});
  const element = h("details", { class: "covered" }, h("summary", {}, "What Verify checked"), list);
  let drawn = "";
  store.watch(() => {
    const { covered, findings } = store.summary;
    element.hidden = covered.length === 0;
    if (drawn === covered.join("\n")) return;
    drawn = covered.join("\n");
    element.open = findings.every(({ severity }) => severity === "note");
    fill(list, ...covered.map((words) => h("li", {}, words)));
  });
  return element;
}

/** @param {Store} store */
export const taskStrip = (store) => h("div", { class: "contents" }, strip(store), coverage(store));
