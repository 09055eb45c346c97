/** The findings under the views. A click on one selects its op. */

import { fill, h, icon } from "../../common/dom.js";
import { below } from "../views/document.js";

/** @import { Store } from "../store.js" */
/** @import { Finding } from "../types.js" */

const FIRST_PAGE = 100;
const TASKS = /** @type {const} */ ([
  ["bisect", "Bisect", "Find the guilty pass, pattern and rewrite, and try workarounds"],
  ["reduce", "Reduce", "Shrink the module while it still shows this"],
  ["repair", "Repair", "Remove this and every other fault, and verify the result"],
  ["report", "Report", "Download a bug report with a script that reproduces this"],
]);

/** @param {Store} store */
export function findingList(store) {
  const element = h("section", { class: "findings", "aria-label": "Findings" });
  /** @type {Set<number>} */
  const detailed = new Set();
  let limit = FIRST_PAGE;

  /** @param {Finding} finding */
  const isCurrent = ({ stage, at }) =>
    stage !== null &&
    store.entry(String(stage)).base === store.scene?.entry.base &&
    Math.max(at, 0) === Math.max(store.scene.op, 0);

  /** @param {number} index */
  const tasks = (index) =>
    TASKS.filter(
      ([task]) => task !== "repair" || store.summary.findings[index].severity === "error",
    ).map(([task, label, title]) =>
      h(
        "button",
        {
          title,
          disabled: !!store.summary.task?.activity,
          "data-key": `${task}${index}`,
          onclick: () => (task === "repair" ? store.repair() : store.pursue(task, index)),
        },
        label,
      ),
    );

  /** @type {(finding: Finding, index: number) => HTMLElement} */
  function row(finding, index) {
    const { severity, kind, message, detail } = finding;
    const toggle = () => (detailed.delete(index) || detailed.add(index), update());
    return h(
      "div",
      { class: "finding", "aria-current": isCurrent(finding) },
      h(
        "button",
        {
          class: "finding-main",
          "data-key": `finding${index}`,
          onclick: () => store.showFinding(finding),
        },
        h("span", { class: `kind ${severity}`, title: severity }, icon(severity), kind),
        h("span", {}, message),
      ),
      (detail || finding.below.length > 0) &&
        h(
          "button",
          { "aria-expanded": detailed.has(index), "data-key": `detail${index}`, onclick: toggle },
          "Details",
        ),
      finding.followable && store.host.live && h("span", { class: "segments" }, ...tasks(index)),
      detailed.has(index) && below(finding.below),
      detailed.has(index) && detail && h("pre", {}, detail),
    );
  }

  function update() {
    const { state, findings, error } = store.summary;
    const more = findings.length - limit;
    const quiet = {
      running: "Findings appear when the run ends.",
      done: store.summary.verified
        ? "Every stage that was run agrees with its reference, on every input that was tried."
        : `Compiling showed no fault. Values were not checked${store.host.live ? "; Verify does that" : ""}.`,
      broken: `irlens could not check this run: ${error}`,
    };
    fill(
      element,
      ...findings.slice(0, limit).map(row),
      more > 0 &&
        h(
          "button",
          {
            class: "fold",
            onclick: () => {
              limit += 500;
              update();
            },
          },
          `${more} more`,
        ),
      !findings.length && h("p", { class: state === "broken" ? "error" : "muted" }, quiet[state]),
    );
  }

  /** Go to the finding after the one on show. */
  function next() {
    const placed = store.summary.findings.filter((finding) => finding.stage !== null);
    if (placed.length)
      store.showFinding(placed[(placed.findLastIndex(isCurrent) + 1) % placed.length]);
  }

  store.watch(update);
  return { element, next };
}
