/** The search box. A match selects its op, so that every view follows. */

import { h } from "../../shared/dom.js";

/** @import { Store } from "../store.js" */

/** @param {Store} store */
export function searchBox(store) {
  const count = h("span", { class: "muted nowrap", role: "status" });
  const input = h("input", {
    type: "search",
    placeholder: "Search  /",
    "aria-label": "Search this stage",
    spellcheck: "false",
  });
  /** @type {number[]} */
  let lines = [];
  /** @type {unknown[]} what `lines` was computed from */
  let searched = [];

  function update() {
    const code = store.scene?.code;
    if (searched[0] !== code || searched[1] !== store.query) {
      const query = store.query.toLowerCase();
      lines =
        query && code
          ? code.lines.flatMap((text, line) => (text.toLowerCase().includes(query) ? [line] : []))
          : [];
      searched = [code, store.query];
    }
    const position = lines.indexOf(store.line) + 1;
    count.textContent = !store.query
      ? ""
      : position
        ? `${position} of ${lines.length}`
        : `${lines.length} found`;
  }

  /** @param {-1 | 0 | 1} direction  0 stays on the current line if that still matches */
  function move(direction) {
    update();
    const { scene } = store;
    if (!scene || !lines.length) return store.changed();
    const here = store.line >= 0 ? store.line : (scene.code.starts[scene.op] ?? -1);
    const line =
      direction < 0
        ? (lines.findLast((at) => at < here) ?? lines[lines.length - 1])
        : (lines.find((at) => at >= here + direction) ?? lines[0]);
    store.select(scene.code.owners[line]);
    store.line = line;
  }

  input.addEventListener("input", () => {
    store.query = input.value;
    move(0);
  });
  input.addEventListener(
    "keydown",
    (event) => event.key === "Enter" && move(event.shiftKey ? -1 : 1),
  );
  store.watch(update);
  return { element: h("span", { class: "search" }, count, input), focus: () => input.select() };
}
