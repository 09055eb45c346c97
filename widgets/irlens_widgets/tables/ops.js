/** The table of ops against reverse mode, forward mode and batching. */

import { download, fill, h, plural } from "../common/dom.js";
import { Sorting } from "./sorting.js";
import { tableFrame } from "./table.js";

/** @import { Model } from "../common/kernel.js" */
/** @typedef {"reverse" | "forward" | "batch"} Column */

/**
 * @typedef {Record<Column, string> & {op: string, batch_rule: string | null, probed: Column[],
 *   unprobed: boolean, reasons: Record<Column, string>, against?: Record<Column, string>}} Row
 */

/** @type {Record<Column, string>} */
const HEADINGS = { reverse: "Reverse", forward: "Forward", batch: "Batching" };
const COLUMNS = /** @type {Column[]} */ (Object.keys(HEADINGS));

/** From the worst verdict to the best. @type {Record<string, [sign: string, colour: string]>} */
const LOOKS = {
  wrong: ["≠", "error"],
  fails: ["✕", "error"],
  missing: ["∅", "warning"],
  loop: ["↻", "note"],
  ok: ["✓", "good"],
  "n/a": ["", "muted"],
};
const VERDICTS = Object.keys(LOOKS);
const FAULTS = ["wrong", "fails", "missing", "loop"];
const ANY_FAULT = "not ok";

/** @type {(verdict: string, wanted: string) => boolean} */
const fits = (verdict, wanted) =>
  !wanted || verdict === wanted || (wanted === ANY_FAULT && FAULTS.includes(verdict));

/** @type {(row: Row, column: string) => string | number} */
const valueOf = (row, column) =>
  column === "op" ? row.op : VERDICTS.indexOf(row[/** @type {Column} */ (column)]);

/** @param {{model: Model, el: HTMLElement}} context */
export function render({ model, el }) {
  /** @type {Row[]} */
  const rows = model.get("data").rows;
  const [head, body] = [h("tr", {}), h("tbody", {})];
  const [count, chips] = [h("span", { class: "muted" }), h("span", { class: "segments" })];
  const reason = h("p", { class: "muted", role: "status" }, "Click a cell to open its probe.");
  const search = h("input", {
    type: "search",
    placeholder: "Search ops",
    "aria-label": "Search ops",
  });
  let [verdict, picked] = ["", ""];
  /** @type {Record<Column, string>} */
  const filters = { reverse: "", forward: "", batch: "" };
  const sorting = new Sorting(update);

  /**
   * The rows that pass the search, a verdict wanted in any column, and those wanted in each.
   * @type {(anywhere: string, each: Record<Column, string>) => Row[]}
   */
  function matching(anywhere, each) {
    const words = search.value.toLowerCase().split(/\s+/);
    return rows.filter(
      (row) =>
        words.every((word) => row.op.toLowerCase().includes(word)) &&
        COLUMNS.some((column) => fits(row[column], anywhere)) &&
        COLUMNS.every((column) => fits(row[column], each[column])),
    );
  }
  const shown = () => sorting.sorted(matching(verdict, filters), valueOf);

  /** @param {Column} column */
  function heading(column) {
    const options = ["", ANY_FAULT, ...VERDICTS].map((wanted) => {
      const { length } = matching(verdict, { ...filters, [column]: wanted });
      const label = wanted ? `${wanted} (${length})` : "all";
      return h("option", { value: wanted, selected: wanted === filters[column] }, label);
    });
    /** @param {{target: HTMLSelectElement}} event */
    const onchange = ({ target }) => {
      filters[column] = target.value;
      update();
    };
    const properties = {
      class: filters[column] && "filtering",
      "aria-label": `Filter ${HEADINGS[column]}`,
      "data-key": `filter-${column}`,
      onchange,
    };
    return sorting.heading(column, HEADINGS[column], "", h("select", properties, ...options));
  }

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
    const choices = ["", ...FAULTS].map((wanted) =>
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
        wanted ? `${wanted} ${matching(wanted, filters).length}` : "all",
      ),
    );
    fill(chips, ...choices);
    fill(head, sorting.heading("op", "Op", ""), ...COLUMNS.map(heading));
    fill(
      body,
      some.length === 0 && h("tr", {}, h("td", { class: "muted", colspan: 4 }, "No op matches.")),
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

  function onclick() {
    const filtered = COLUMNS.filter((column) => filters[column]);
    const columns = filtered.length ? filtered : COLUMNS;
    model.send({ type: "markdown", ops: shown().map((row) => row.op), columns });
  }
  model.on("msg:custom", ({ markdown }) => el.isConnected && download("ops.md", markdown));
  search.addEventListener("input", update);
  update();
  return tableFrame(
    el,
    [
      h("div", { class: "title" }, h("b", {}, "Op coverage"), count),
      chips,
      search,
      h(
        "button",
        {
          onclick,
          title: "Download these rows as a checklist, for the filtered columns or else for all",
        },
        "Markdown",
      ),
    ],
    h("table", { class: "ops-table" }, h("thead", {}, head), body),
    reason,
  );
}
