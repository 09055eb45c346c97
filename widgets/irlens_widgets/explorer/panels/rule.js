/** The rule that Enzyme applied to the selected op, as formulas. */

import { fill, h, item, messageOf } from "../../common/dom.js";

/** @import { Scene, Store } from "../store.js" */

/**
 * For an op of the module that AD got, or an op that was made of one; else null.
 * @type {(store: Store, scene: Scene) => Promise<string | null>}
 */
export async function ruleOf(store, { code, entry, op }) {
  const { before, after } = store.summary.landmarks;
  if (!before || !after || op <= 0) return null;
  const home = store.entry(before).base;
  const primal = code.roles?.before === home ? code.roles.primals[op] : -1;
  const asked = entry.base === home ? op : primal;
  return asked > 0 ? item(await store.host.ask(["rules", home]), asked) : null;
}

/**
 * A section of the inspector, which stays hidden unless there is a rule.
 * @type {(store: Store, scene: Scene) => HTMLElement}
 */
export function ruleSection(store, scene) {
  const element = h("section", { hidden: true, "aria-label": "Rule" });
  const show = (/** @type {HTMLElement} */ body) => {
    fill(element, h("h4", {}, "Enzyme's rule"), body);
    element.hidden = false;
  };
  ruleOf(store, scene).then(
    (rule) => rule && show(h("div", { class: "snippet rule" }, rule)),
    (error) => show(h("p", { class: "muted" }, `It could not be read. ${messageOf(error)}`)),
  );
  return element;
}
