/** The search box. A match selects its op, so that every view follows. */

import { h } from "../../common/dom.js";
import { allStages } from "../workbench/everywhere.js";

/** @import { Store } from "../store.js" */

/**
 * What is searched. Positions are numbers that grow in reading order.
 * @typedef {object} Finder
 * @property {string} subject  changes when the text does
 * @property {(query: string) => number[]} find  the query is in lower case
 * @property {number} here
 * @property {(position: number) => void} go
 */

/** @type {(store: Store) => Finder | null} the lines of the stage on show */
function stageFinder(store) {
  if (!store.scene) return null;
  const { code, entry, op } = store.scene;
  return {
    subject: entry.base,
    find: (query) =>
      code.lines.flatMap((text, line) => (text.toLowerCase().includes(query) ? [line] : [])),
    here: store.line >= 0 ? store.line : (code.starts[op] ?? -1),
    go(line) {
      store.select(code.owners[line]);
      store.line = line;
    },
  };
}

/**
 * @param {Store} store
 * @param {() => Finder | null | undefined} ownFinder  of a view that shows more than the stage
 */
export function searchBox(store, ownFinder) {
  const count = h("span", { class: "muted nowrap", role: "status" });
  const input = h("input", {
    type: "search",
    placeholder: "Search  /",
    "aria-label": "Search this stage",
    spellcheck: "false",
  });
  const everywhere = allStages(store, () => move(0));
  everywhere.hidden = true;
  /** @type {number[]} */
  let found = [];
  /** What `found` was computed from. */
  let searched = "";

  function update() {
    const finder = ownFinder() ?? stageFinder(store);
    const query = store.query.toLowerCase();
    if (searched !== `${finder?.subject}\n${query}`) {
      found = query && finder ? finder.find(query) : [];
      searched = `${finder?.subject}\n${query}`;
    }
    const position = found.indexOf(finder?.here ?? -1) + 1;
    const words = position ? `${position} of ${found.length}` : `${found.length} found`;
    count.textContent = query ? words : "";
    everywhere.hidden = !query.trim() || !store.host.live;
    return finder;
  }

  /** @param {-1 | 0 | 1} direction  0 stays on the current line if that still matches */
  function move(direction) {
    const finder = update();
    if (!finder || !found.length) return store.changed();
    const { here } = finder;
    finder.go(
      direction < 0
        ? (found.findLast((at) => at < here) ?? found[found.length - 1])
        : (found.find((at) => at >= here + direction) ?? found[0]),
    );
  }

  input.addEventListener("input", () => {
    store.query = input.value;
    move(0);
  });
  input.addEventListener(
    "keydown",
    (event) => event.key === "Enter" && move(event.shiftKey ? -1 : 1),
  );
  const element = h("span", { class: "search" }, count, everywhere, input);
  return { element, update, focus: () => input.select() };
}
