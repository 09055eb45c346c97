/** Under the AD view's panes: the rules that Enzyme applied to the selected op, or to a line's ops. */

import { fill, h, item, messageOf } from "../../../common/dom.js";
import { litOps } from "../../scene.js";
import { ruleOf } from "../../panels/rule.js";
import { short } from "../../panels/sections.js";

/** @import { Scene, Store } from "../../store.js" */

const MOST_RULES = 12;
const HINT = "Click a line in any pane to see what belongs to it in the others.";

/** @param {Store} store */
export function ruleStrip(store) {
  const element = h("div", { class: "rules", role: "group", "aria-label": "Rules" });
  let turn = 0;
  /** @param {string} words */
  const say = (words) => fill(element, h("span", { class: "muted" }, words));

  /** @type {(before: Scene, op: number) => Promise<HTMLElement[]>} none if it has no rule */
  async function rowOf(before, op) {
    const rule = await ruleOf(store, { ...before, op });
    if (!rule) return [];
    const onclick = () => store.select(op, before.entry.id);
    const name = h("button", { class: "link", onclick }, short(item(before.code.names, op)));
    return [name, h("code", {}, rule.replaceAll("\n", ";  "))];
  }

  /** @type {(after: Scene) => Promise<void>} */
  async function update(after) {
    const mine = ++turn;
    const { roles } = after.code;
    if (!store.picked || !roles) return say(HINT);
    const primals = new Set(litOps(after).map((op) => after.adjoints.has(op) && roles.primals[op]));
    const ops = [...primals].map(Number).filter((op) => op > 0);
    if (!ops.length) return say("No op of the derivative is credited to what is selected.");
    say("Reading the rules…");
    try {
      const before = await store.sceneOf(roles.before);
      const first = ops.sort((a, b) => a - b).slice(0, MOST_RULES);
      const rows = (await Promise.all(first.map((op) => rowOf(before, op)))).flat();
      if (mine !== turn) return;
      if (!rows.length) return say("What AD made of this is not shown as a formula.");
      const rest = ops.length - first.length;
      fill(element, ...rows, rest > 0 && h("span", { class: "muted" }, `and ${rest} more ops`));
    } catch (error) {
      if (mine === turn) say(`The rules could not be read. ${messageOf(error)}`);
    }
  }

  return { element, update };
}
