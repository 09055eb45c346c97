/** Name, on demand, the patterns behind a step's rewrites and the one that made an op. */

import { h } from "../../common/dom.js";
import { section } from "../panels/sections.js";
import { Slow } from "./slow.js";

/** @import { Child } from "../../common/dom.js" */
/** @import { Scene, Store } from "../store.js" */
/** @import { Fired } from "./types.js" */

const EVERY_REWRITE = 1_000_000;

/**
 * For the pass list.
 * @param {Store} store
 */
export function rewriteNames(store) {
  /** @type {Map<string, Fired>} by step */
  const fired = new Map();
  /** @type {Map<string, Slow>} likewise */
  const asking = new Map();

  /** @param {string} id */
  function name(id) {
    const slow = new Slow();
    asking.set(id, slow);
    slow.run(
      async (signal, tell) => {
        store.showInner(
          id,
          await store.host.ask(["inner", Number(id), EVERY_REWRITE], signal, tell),
        );
        return store.host.ask(["fired", Number(id), EVERY_REWRITE], signal, tell);
      },
      (answer) => (fired.set(id, answer), store.changed()),
    );
    store.changed();
  }

  /** @type {(step: string, counts: Fired) => HTMLElement[]} */
  const sums = (step, { names, counts }) =>
    counts.map(([pattern, count]) => {
      function onclick() {
        const [outer, inner = -1] = store.stage.split(".");
        const next = names.indexOf(pattern, outer === step ? Number(inner) + 1 : 0);
        store.go(`${step}.${next < 0 ? names.indexOf(pattern) : next}`);
      }
      const title = `${pattern}: go to its next rewrite`;
      return h(
        "div",
        { class: "pass inner sum", title, onclick },
        h("span", { class: "index" }, `${count}×`),
        h("span", { class: "name" }, pattern),
      );
    });

  return {
    /** @param {string} id  of a stage */
    of(id) {
      const [step, inner] = id.split(".");
      return inner === undefined ? null : fired.get(step)?.names[Number(inner)];
    },
    /** @type {(id: string) => HTMLElement[]} what stands above the rewrites of a step */
    rows(id) {
      const step = store.summary.stages[Number(id)] ?? store.summary.failure;
      if (!store.host.live || step?.name !== "patterns") return [];
      const [known, slow] = [fired.get(id), asking.get(id)];
      if (known) return sums(id, known);
      const button = h(
        "button",
        { "data-key": `name${id}`, onclick: () => name(id) },
        "Name the patterns",
      );
      return [h("div", { class: "pass inner later wrapped" }, slow?.element ?? button)];
    },
  };
}

/** @type {(store: Store, scene: Scene) => Child} for the inspector */
export function makerSection(store, { entry, op }) {
  const upTo = store.summary.stages.slice(0, parseInt(entry.id) + 1);
  if (!store.host.live || !upTo.some(({ name, changed }) => name === "patterns" && changed))
    return null;
  const slow = new Slow();
  function onclick() {
    button.remove();
    slow.run(
      (signal, tell) => store.host.ask(["maker", entry.base, op], signal, tell),
      ({ pattern, words }) => (pattern ? h("code", {}, pattern) : words),
    );
  }
  const button = h("button", { class: "link rest", onclick }, "Which pattern made it?");
  return section("Pattern", button, slow.element);
}
