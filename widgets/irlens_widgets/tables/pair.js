/** What is said under the table of pipelines about the two chosen rows. */

import { h, signed } from "../common/dom.js";

/** @import { Child } from "../common/dom.js" */
/** @import { Data, Row } from "./bench.js" */

/** @param {string} text */
const remark = (text) => h("span", { class: "muted" }, text);

/**
 * @param {Row[]} chosen
 * @param {Data} data
 * @param {(worse: Row, better: Row, op: string | null) => void} bisect
 * @returns {Child[]}
 */
export function describePair(chosen, { task, pair }, bisect) {
  const [a, b] = chosen;
  if (!a || !b)
    return [remark("Choose one row to open its trace, or two to compare their final modules.")];
  const uncompiled = chosen.find((row) => !row.counts);
  if (uncompiled) {
    const why = uncompiled.finding ? "has no final module" : "is not compiled yet";
    return [remark(`${uncompiled.variant} ${why}, so there is nothing to compare.`)];
  }
  const alike = a.group === b.group;

  /** @type {(worse: Row, op: string | null, ...label: Child[]) => HTMLElement} */
  function question(worse, op, ...label) {
    const title = `Find the pattern by which ${worse.variant} ${op ? "has more" : "is slower"}`;
    const onclick = () => bisect(worse, worse === a ? b : a, op);
    const disabled = !alike || !!task?.activity;
    return h("button", { title: alike && title, disabled, onclick }, ...label);
  }

  function speed() {
    if (!alike) return remark("They compute different things.");
    if (pair?.names[0] !== a.name || pair.names[1] !== b.name || !pair.verdict) return null;
    if (pair.verdict === "same") return remark("Their times are within noise.");
    const slower = pair.verdict === "slower" ? b : a;
    return question(slower, null, `Why is ${slower.variant} slower?`);
  }

  const changes = Object.keys({ ...a.counts, ...b.counts })
    .map((op) => ({ op, change: (b.counts?.[op] ?? 0) - (a.counts?.[op] ?? 0) }))
    .filter(({ change }) => change)
    .sort((x, y) => Math.abs(y.change) - Math.abs(x.change));
  return [
    h("b", {}, alike ? `${a.variant} → ${b.variant}:` : `${a.name} → ${b.name}:`),
    changes.length === 0 && "the same ops",
    ...changes.map(({ op, change }) =>
      question(
        change > 0 ? b : a,
        op,
        `${op.replace("stablehlo.", "")} `,
        h("span", { class: change > 0 ? "more" : "fewer" }, signed(change)),
      ),
    ),
    speed(),
  ];
}
