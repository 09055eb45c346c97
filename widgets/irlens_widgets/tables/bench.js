/** The table of pipeline variants, with a chart of their ratios to the baseline. */

import { download, fill, h, icon } from "../common/dom.js";
import { GONE, kernelLine } from "../common/kernel.js";
import { Chart } from "./chart.js";
import { describePair } from "./pair.js";
import { Sorting } from "./sorting.js";
import { tableFrame } from "./table.js";

/** @import { Model } from "../common/kernel.js" */
/** @import { Severity } from "../explorer/types.js" */

/**
 * @typedef {object} Row
 * @property {string} name
 * @property {string} group
 * @property {string} variant
 * @property {Record<string, [value: number | null, text: string]>} figures
 * @property {[number, number] | null} interval
 * @property {string | null} verdict
 * @property {string | null} sameAs
 * @property {Record<string, number> | null} counts  of the final module, if there is one
 * @property {{severity: Severity, kind: string, message: string} | null} finding
 */

/**
 * @typedef {object} Data
 * @property {Row[]} rows
 * @property {number} noise
 * @property {string} blamed
 * @property {{state: string, activity?: string, error?: string} | null} task
 * @property {{names: string[], verdict: string | null} | null} pair  the second against the first
 */

const FIGURES = ["ratio", "time", "compile", "ops", "FLOPs", "memory"];
const COLOURS = /** @type {Record<string, string>} */ ({ faster: "good", slower: "error" });

/** @param {Row} row */
const measured = ({ figures, interval }) => interval && { ratio: figures.ratio[0] ?? 1, interval };

/** @param {{model: Model, el: HTMLElement}} context */
export function render({ model, el }) {
  const [head, body] = [h("tr", {}), h("tbody", {})];
  const [activity, foot] = [
    h("span", { class: "muted", role: "status" }),
    h("div", { class: "changes" }),
  ];
  const kernel = kernelLine(model, el, update);
  const blamed = h("p", { role: "status" });
  const cancel = h("button", { onclick: () => kernel.send({ type: "cancel" }) }, "Cancel");
  /** @type {string[]} */
  let chosen = [];
  const sorting = new Sorting(update);
  /** @returns {Data} */
  const data = () => model.get("data");

  /** @param {Row} row */
  function choose({ name }) {
    chosen = chosen.includes(name)
      ? chosen.filter((other) => other !== name)
      : [...chosen, name].slice(-2);
    kernel.send({ type: "choose", names: chosen });
    update();
  }

  /** @type {(row: Row, chart: Chart) => HTMLElement} */
  function line(row, chart) {
    const { name, variant, finding, figures, verdict, sameAs } = row;
    const picked = chosen.includes(name);
    const box = h("input", {
      type: "checkbox",
      checked: picked,
      "data-key": `row${data().rows.indexOf(row)}`,
      onchange: () => choose(row),
    });
    const sign =
      finding &&
      h("span", { class: finding.severity, title: finding.message }, icon(finding.severity));
    const title = sameAs && `It ends in the same module as ${sameAs}`;
    const cells =
      finding && !verdict
        ? [
            h(
              "td",
              {
                class: `why ${finding.severity}`,
                colspan: FIGURES.length + 2,
                title: finding.message,
              },
              `${finding.kind}: ${finding.message}`,
            ),
          ]
        : [
            chart.plot(measured(row), COLOURS[verdict ?? ""] ?? "muted"),
            h(
              "td",
              { class: COLOURS[verdict ?? ""] ?? "muted" },
              verdict === "same" ? "within noise" : verdict,
            ),
            ...FIGURES.map((key) => h("td", { class: "figure" }, figures[key][1])),
          ];
    const label = h(
      "label",
      { title },
      box,
      variant,
      sign,
      sameAs && h("span", { class: "muted" }, "="),
    );
    return h("tr", { "aria-selected": picked }, h("th", { scope: "row" }, label), ...cells);
  }

  /** @type {(worse: Row, better: Row, op: string | null) => void} */
  const bisect = (worse, better, op) =>
    kernel.send({ type: "bisect", names: [worse.name, better.name], op });

  /** @type {(row: Row, column: string) => string | number | null} */
  const valueOf = (row, column) => (column === "variant" ? row.variant : row.figures[column][0]);

  function update() {
    const { rows, task, noise } = data();
    const ending = task?.state === "cancelled" ? "It was cancelled." : "";
    activity.textContent = kernel.isGone() ? GONE : (task?.activity ?? ending);
    cancel.hidden = kernel.isGone() || !task?.activity;
    blamed.textContent = task?.error ?? data().blamed;
    blamed.hidden = !blamed.textContent;
    const chart = new Chart(
      rows.flatMap((row) => measured(row) ?? []),
      noise,
    );
    fill(
      head,
      sorting.heading("variant", "variant", ""),
      chart.axis(),
      h("th", {}),
      ...FIGURES.map((key) => sorting.heading(key, key, "figure")),
    );
    fill(
      body,
      ...[...new Set(rows.map((row) => row.group))].flatMap((group) => [
        h("tr", { class: "group" }, h("th", { colspan: FIGURES.length + 3 }, group)),
        ...sorting
          .sorted(
            rows.filter((row) => row.group === group),
            valueOf,
          )
          .map((row) => line(row, chart)),
      ]),
    );
    const pair = chosen.flatMap((name) => rows.filter((row) => row.name === name));
    fill(foot, ...describePair(pair, data(), bisect));
  }

  const savers = [".csv", ".json"].map((suffix) =>
    h(
      "button",
      { onclick: () => kernel.send({ type: "save", suffix }) },
      suffix.slice(1).toUpperCase(),
    ),
  );
  model.on("change:data", update);
  model.on("msg:custom", ({ name, content }) => el.isConnected && download(name, content));
  update();
  return tableFrame(
    el,
    [
      h("div", { class: "title" }, h("b", {}, "Pipelines"), activity),
      cancel,
      h("span", { class: "segments" }, ...savers),
    ],
    h("table", { class: "bench-table" }, h("thead", {}, head), body),
    foot,
    blamed,
  );
}
