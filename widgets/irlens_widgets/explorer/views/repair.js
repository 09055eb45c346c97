/** The Repair view: each change with its diff, what is left, and how to get the result. */

import { fill, h, icon, messageOf } from "../../common/dom.js";
import { copyButton } from "../panels/export.js";
import { folded, listing, part } from "./parts.js";

/** @import { View } from "../explorer.js" */
/** @import { Store } from "../store.js" */
/** @import { RepairChange, Repaired } from "../types.js" */

const BEFORE =
  "Repair removes each fault by the smallest change that does it, and verifies the result. What it did appears here.";

/** @type {View} */
export const view = {
  title: "Repair",
  place: 60,
  create,
  isOffered: ({ summary }) => summary.repairs > 0 || summary.task?.name === "repair",
};

/** @type {(label: string, words: string) => HTMLElement} */
const labelled = (label, words) => h("p", {}, h("span", { class: "muted" }, `${label}: `), words);

/** @type {(change: RepairChange, index: number) => HTMLElement} */
const changeOf = ({ what, where, fault, cost, title, diff, more }, index) =>
  h(
    "section",
    { class: "change" },
    h(
      "p",
      {},
      h("b", {}, `${index + 1}. ${what}`),
      h("span", { class: "muted" }, ` ${where ?? ""}`),
    ),
    labelled("Fault", fault),
    labelled("Cost", cost),
    folded(
      title,
      diff.length > 0 && listing(diff),
      more > 0 &&
        h("p", { class: "muted" }, `${more} more lines: print(repair.changes[${index}].diff)`),
    ),
  );

/** @param {Store} store */
function create(store) {
  const element = h("div", { class: "repair" });
  let shown = -1;

  /** @param {Repaired} repaired */
  const draw = ({ verdict, tone, changes, lists, remarks, covered, python }) =>
    fill(
      element,
      h("p", { class: `outcome ${tone}` }, icon(tone === "good" ? "check" : tone), verdict),
      ...changes.map(changeOf),
      ...lists.map(([title, findings]) =>
        part(
          title,
          [],
          ...findings.map(({ kind, severity, message }) =>
            h("p", {}, h("span", { class: severity }, kind), ` ${message}`),
          ),
        ),
      ),
      ...remarks.map((words) => h("section", {}, h("p", { class: "muted" }, words))),
      covered.length > 0 &&
        h("section", {}, folded("What was checked", ...covered.map((words) => h("p", {}, words)))),

      part(
        "In Python",
        [copyButton(store, "Copy", () => python)],
        h("pre", {}, h("div", { class: "row" }, python)),
      ),
    );

  async function update() {
    const { repairs } = store.summary;
    if (repairs === shown) return;
    shown = repairs;
    if (!repairs) return fill(element, h("p", { class: "muted" }, BEFORE));
    try {
      const repaired = await store.host.ask(["repaired", repairs]);
      if (repairs === shown) draw(repaired);
    } catch (error) {
      fill(element, h("p", { class: "error" }, messageOf(error)));
    }
  }

  return { element, update };
}
