/** The AD view: the user's source, the module before AD and the module after it, side by side. */

import { fill, h, messageOf } from "../../../common/dom.js";
import { legend } from "../../legend.js";
import { isDerivative, phaseOf } from "../../scene.js";
import { modulePane } from "./module_pane.js";
import { ruleStrip } from "./rule_strip.js";
import { sourcePane } from "./source_pane.js";

/** @import { Display } from "../../lines/display.js" */
/** @import { View } from "../../explorer.js" */
/** @import { Scene, Store } from "../../store.js" */
/** @import { Tally } from "./source_pane.js" */

/** @type {View} */
export const view = {
  title: "AD",
  place: 15,
  key: "x",
  create,
  isOffered: (store) => store.summary.landmarks.after !== null,
};

/** @type {(scene: Scene) => Scene} what one step changed says nothing here */
const withoutChanges = (scene) => ({
  ...scene,
  marked: scene.marked.filter(({ overlay }) => overlay.depends_on !== "step"),
});

/** @type {(before: Scene, after: Scene) => Tally[]} */
function tallies(before, after) {
  const { code } = after;
  const [primal, added] = code.roles?.phases.pool.includes("tangent")
    ? ["pri", "tan"]
    : ["fwd", "rev"];
  const isAdded = (/** @type {number} */ op) => isDerivative(phaseOf(code, op));
  const isPrimal = (/** @type {number} */ op) => !isAdded(op);
  return [
    { scene: before, title: "ops", counts: () => true },
    { scene: after, title: primal, colour: "teal", counts: isPrimal },
    { scene: after, title: added, colour: "violet", counts: isAdded },
  ];
}

/**
 * @param {Store} store
 * @param {Display} shared
 */
function create(store, shared) {
  const display = shared.terse();
  const source = sourcePane(store, display);
  const modules = ["Before AD", "After AD"].map((title) => modulePane(store, display, title));
  const banner = h("div", { class: "banner" });
  const panes = h("div", { class: "three" }, source.element, ...modules.map((m) => m.element));
  const rules = ruleStrip(store);
  const element = h("div", { class: "stack ad" }, banner, panes, rules.element);
  /** @type {string[]} the ids of the two stages */
  let pair = [];
  let turn = 0;

  /** @type {(scene: Scene, after: string) => string[]} the stage on show takes its own side */
  function pairFor({ entry, code }, after) {
    if (pair.includes(entry.id)) return pair;
    if (!code.roles) return [entry.id, after];
    const { before } = store.summary.landmarks;
    const isLandmark = before !== null && store.entry(before).base === code.roles.before;
    return [isLandmark ? before : code.roles.before, entry.id];
  }

  /** @param {string} words */
  function showProblem(words) {
    panes.hidden = true;
    fill(banner, words);
  }

  async function update() {
    const [{ scene }, landmark] = [store, store.summary.landmarks.after];
    if (!scene || store.loading) return;
    if (landmark === null) return showProblem("No step has differentiated this module.");
    const mine = ++turn;
    pair = pairFor(scene, landmark);
    element.ariaBusy = "true";
    try {
      const scenes = await Promise.all(
        pair.map((id) => (id === scene.entry.id ? scene : store.sceneOf(id))),
      );
      if (mine !== turn) return;
      const [before, after] = scenes.map(withoutChanges);
      const marked = [...after.marked, ...before.marked].filter(({ marks }) =>
        marks.pool.some(Boolean),
      );
      panes.hidden = false;
      fill(
        banner,
        ...legend(store, { ...after, marked }),
        h("span", { class: "tools" }, display.buttons()),
      );
      modules[0].update(before);
      modules[1].update(after);
      rules.update(after);
      await source.update(tallies(before, after));
    } catch (error) {
      if (mine === turn) showProblem(`Could not show what AD did: ${messageOf(error)}`);
    }
    if (mine === turn) element.ariaBusy = "false";
  }

  const markAll = () => modules[Math.max(0, pair.indexOf(store.stage))].markAll();
  return { element, update, keys: display.keys, markAll };
}
