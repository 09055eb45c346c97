/** The table of ops against reverse mode, forward mode and batching. */

import { download, fill, h, plural } from "../shared/dom.js";
import { tableFrame } from "./table.js";

/** @import { Model } from "../explorer/host.js" */
/** @typedef {"reverse" | "forward" | "batch"} Column */

/**
 * @typedef {Record<Column, string> & {op: string, batch_rule: string | null, probed: Column[],
 *   unprobed: boolean, reasons: Record<Column, string>, against?: Record<Column, string>}} Row
 */

/** @type {Record<Column, string>} */
const HEADINGS = { reverse: "Reverse", forward: "Forward", batch: "Batching" };
const COLUMNS = /** @type {Column[]} */ (Object.keys(HEADINGS));

/** @type {Record<string, [sign: string, colour: string]>} */
const LOOKS = {
  wrong: ["≠", "error"],
  fails: ["✕", "error"],
  missing: ["∅", "warning"],
  loop: ["↻", "note"],
  ok: ["✓", "good"],
  "n/a": ["", "muted"],
};

/** @param {{model: Model, el: HTMLElement}} context */
export function render({ model, el }) {
  /** @type {Row[]} */
  const rows = model.get("data").rows;
  const body = h("tbody", {});
  const [count, chips] = [h("span", { class: "muted" }), h("span", { class: "segments" })];
  const reason = h("p", { class: "muted", role: "status" }, "Click a cell to open its probe.");
  const search = h("input", {
    type: "search",
    placeholder: "Search ops",
    "aria-label": "Search ops",
  });
  let [verdict, picked] = ["", ""];

  /** @param {Row} row */
  const named = (row) => search.value.split(/\s+/).every((word) => row.op.includes(word));
  /** @type {(row: Row, wanted: string) => boolean} */
  const has = (row, wanted) => !wanted || COLUMNS.some((column) => row[column] === wanted);
  const shown = () => rows.filter((row) => named(row) && has(row, verdict));

  /** @type {(row: Row, column: Column) => HTMLElement} */
  function cell(row, column) {
    const [sign, colour] = LOOKS[row[column]];
    const [key, why, theirs] = [`${row.op} ${column}`, row.reasons[column], row.against?.[column]];
    function onclick() {
      picked = key;
      fill(reason, h("b", {}, `${row.op}, ${column}: `), why);
      if (row.probed.includes(column)) model.send({ type: "probe", op: row.op, column });
      update();
    }
    const rule = column === "batch" && row.batch_rule && `${row.batch_rule} rule`;
    return h(
      "td",
      {},
      h(
        "button",
        { class: "cell", title: why, "data-key": key, "aria-pressed": key === picked, onclick },
        h("span", { class: colour }, h("span", { class: "sign" }, sign), row[column]),
        h("span", { class: "muted" }, row.unprobed ? "unprobed" : rule),
        theirs && theirs !== row[column] && h("span", { class: LOOKS[theirs][1] }, `→ ${theirs}`),
      ),
    );
  }

  function update() {
    const some = shown();
    count.textContent = `${some.length < rows.length ? `${some.length} of ` : ""}${plural(rows.length, "op")}`;
    const choices = ["", ...Object.keys(LOOKS).slice(0, -2)].map((wanted) =>
      h(
        "button",
        {
          "aria-pressed": wanted === verdict,
          "data-key": `only${wanted}`,
          onclick: () => {
            verdict = wanted;
            update();
          },
        },
        wanted ? `${wanted} ${rows.filter((row) => named(row) && has(row, wanted)).length}` : "all",
      ),
    );
    fill(chips, ...choices);
    fill(
      body,
      ...some.map((row) =>
        h(
          "tr",
          {},
          h("th", { scope: "row" }, h("code", {}, row.op)),
          ...COLUMNS.map((c) => cell(row, c)),
        ),
      ),
    );
  }

  const onclick = () => model.send({ type: "markdown", ops: shown().map((row) => row.op) });
  model.on("msg:custom", ({ markdown }) => el.isConnected && download("ops.md", markdown));
  search.addEventListener("input", update);
  const head = ["Op", ...Object.values(HEADINGS)].map((text) => h("th", { scope: "col" }, text));
  update();
  return tableFrame(
    el,
    [
      h("div", { class: "title" }, h("b", {}, "Op coverage"), count),
      chips,
      search,
      h("button", { onclick, title: "Download these rows as a checklist" }, "Markdown"),
    ],
    h("table", { class: "ops-table" }, h("thead", {}, h("tr", {}, ...head)), body),
    reason,
  );
}
