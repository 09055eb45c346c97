/** The Releases view: the run on show under each installed release of Enzyme. */

import { fill, h } from "../../common/dom.js";
import { Slow } from "../workbench/slow.js";
import { contents } from "./document.js";

/** @import { View } from "../explorer.js" */

/** @type {View} */
export const view = { title: "Releases", place: 80, create, isOffered: () => false };

/** @type {View["create"]} */
function create(store) {
  const [slow, list] = [new Slow(), h("div", {})];
  const element = h("div", { class: "releases" }, slow.element, list);
  let hasAsked = false;

  function update() {
    if (hasAsked) return;
    hasAsked = true;
    slow.run(
      (signal, tell) => store.host.ask(["releases"], signal, tell),
      ({ rows, summary }) => (fill(list, ...contents(store, rows)), summary),
    );
  }

  return { element, update, hasOwnSearch: true };
}
