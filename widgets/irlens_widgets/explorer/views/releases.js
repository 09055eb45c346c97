/** The Releases view: the run on show under each installed release of Enzyme. */

import { fill, h, icon } from "../../common/dom.js";
import { Slow } from "../workbench/slow.js";

/** @import { View } from "../explorer.js" */
/** @import { WorkbenchAnswers } from "../workbench/types.js" */

const LOOKS = /** @type {const} */ ({
  fails: ["error", "error", "fails"],
  passes: ["good", "check", "passes"],
  unknown: ["warning", "warning", "could not tell"],
});

/** @type {View} */
export const view = { title: "Releases", place: 80, create, isOffered: () => false };

/** @param {WorkbenchAnswers["releases"]["rows"][number]} row */
function release([name, status, findings]) {
  const [colour, sign, words] = LOOKS[status];
  return h(
    "section",
    {},
    h("header", {}, h("b", {}, name), h("span", { class: `chip ${colour}` }, icon(sign), words)),
    ...findings.map(({ kind, severity, message }) =>
      h("p", {}, h("span", { class: severity }, kind), ` ${message}`),
    ),
  );
}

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
      ({ rows, summary }) => (fill(list, ...rows.map(release)), summary),
    );
  }

  return { element, update, hasOwnSearch: true };
}
