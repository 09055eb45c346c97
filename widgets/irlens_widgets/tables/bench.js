/** The table of pipeline variants, with a chart of their ratios to the baseline. */

import { download, fill, h, icon, signed } from "../shared/dom.js";
import { tableFrame } from "./table.js";

/** @import { Model } from "../explorer/host.js" */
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
 * @property {Record<string, number>} counts
 * @property {{severity: Severity, kind: string, message: string} | null} finding
 */

/** @typedef {{rows: Row[], noise: number, blamed: string, task: {activity?: string, error?: string} | null}} Data */

const FIGURES = ["ratio", "time", "compile", "ops", "FLOPs", "memory"];
const COLOURS = /** @type {Record<string, string>} */ ({ faster: "good", slower: "error" });
const MOST_CHANGES = 12;

/**
 * A bar from the baseline to the ratio on a log scale, with its interval, over the band of noise.
 * @param {Row} row
 * @param {number} reach  the logarithm at the chart's edge
 * @param {number} noise
 */
function plot({ figures, interval, verdict }, reach, noise) {
  /** @type {(kind: string, ends: number[]) => HTMLElement} */
  function stretch(kind, ends) {
    const [from, to] = ends
      .map((ratio) => 50 + 46 * Math.max(-1, Math.min(1, Math.log(ratio) / reach)))
      .sort((a, b) => a - b);
    const element = h("span", { class: kind });
    Object.assign(element.style, { left: `${from}%`, width: `${to - from}%` });
    return element;
  }
  const title = interval && `99% interval: ${interval.map((end) => end.toFixed(2)).join(" to ")}`;
  return h(
    "td",
    { class: `plot ${COLOURS[verdict ?? ""] ?? "muted"}`, title },
    stretch("noise", [1 / noise, noise]),
    interval && stretch("bar", [1, figures.ratio[0] ?? 1]),
    interval && stretch("whisker", interval),
  );
}

/** @param {{model: Model, el: HTMLElement}} context */
export function render({ model, el }) {
  const [head, body] = [h("tr", {}), h("tbody", {})];
  const [activity, foot] = [
    h("span", { class: "muted", role: "status" }),
    h("div", { class: "changes" }),
  ];
  const blamed = h("p", { role: "status" });
  const cancel = h("button", { onclick: () => model.send({ type: "cancel" }) }, "Cancel");
  /** @type {string[]} */
  let chosen = [];
  let [sortedBy, direction] = ["", 1];
  /** @returns {Data} */
  const data = () => model.get("data");

  /** @param {Row} row */
  function choose({ name }) {
    chosen = chosen.includes(name)
      ? chosen.filter((other) => other !== name)
      : [...chosen, name].slice(-2);
    if (chosen.length) model.send({ type: "choose", names: chosen });
    update();
  }

  /** @type {(row: Row, reach: number) => HTMLElement} */
  function line(row, reach) {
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
            plot(row, reach, data().noise),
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

  /** @param {string} key */
  function heading(key) {
    const onclick = () => (
      ([direction, sortedBy] = [sortedBy === key ? -direction : 1, key]),
      update()
    );
    const order = sortedBy !== key ? null : direction > 0 ? "ascending" : "descending";
    const arrow = order && (direction > 0 ? " ↑" : " ↓");
    const button = h(
      "button",
      { class: key === "variant" ? "" : "figure", "data-key": key, onclick },
      key,
      arrow,
    );
    return h("th", { scope: "col", "aria-sort": order }, button);
  }

  /** @type {(a: Row, b: Row) => number} */
  function order(a, b) {
    if (!sortedBy || sortedBy === "variant")
      return sortedBy ? direction * a.variant.localeCompare(b.variant) : 0;
    const [x, y] = [a.figures[sortedBy][0], b.figures[sortedBy][0]];
    return x === null || y === null ? Number(x === null) - Number(y === null) : direction * (x - y);
  }

  function changes() {
    const [a, b] = chosen.map((name) => data().rows.find((row) => row.name === name));
    if (!a || !b)
      return [
        h(
          "span",
          { class: "muted" },
          "Choose one row to open its trace, or two to compare their final modules.",
        ),
      ];
    /** @type {(label: string, worse: Row, op: string | null, ...more: HTMLElement[]) => HTMLElement} */
    const bisect = (label, worse, op, ...more) => {
      const names = [worse.name, (worse === a ? b : a).name];
      const title = `Find the pattern by which ${worse.variant} ${op ? "has more" : "is slower"}`;
      const onclick = () => model.send({ type: "bisect", names, op });
      return h("button", { title, disabled: !!data().task?.activity, onclick }, label, ...more);
    };
    const kinds = Object.keys({ ...a.counts, ...b.counts })
      .map((op) => ({ op, change: (b.counts[op] ?? 0) - (a.counts[op] ?? 0) }))
      .filter(({ change }) => change)
      .sort((x, y) => Math.abs(y.change) - Math.abs(x.change));
    const ratio = (b.figures.time[0] ?? NaN) / (a.figures.time[0] ?? NaN);
    const slower = ratio > 1 ? b : a;
    return [
      h("b", {}, `${a.variant} → ${b.variant}:`),
      kinds.length === 0 && "the same ops",
      ...kinds
        .slice(0, MOST_CHANGES)
        .map(({ op, change }) =>
          bisect(
            `${op.replace("stablehlo.", "")} `,
            change > 0 ? b : a,
            op,
            h("span", { class: change > 0 ? "more" : "fewer" }, signed(change)),
          ),
        ),
      Math.abs(Math.log(ratio)) > Math.log(data().noise) &&
        bisect(`Why is ${slower.variant} slower?`, slower, null),
    ];
  }

  function update() {
    const { rows, task, noise } = data();
    activity.textContent = task?.activity ?? "";
    cancel.hidden = !task?.activity;
    blamed.textContent = task?.error ?? data().blamed;
    blamed.hidden = !blamed.textContent;
    const scale = h("th", { scope: "col", class: "scale" }, "← faster · slower →");
    fill(head, heading("variant"), scale, h("th", {}), ...FIGURES.map(heading));
    const reach = Math.max(
      3 * Math.log(noise),
      ...rows.map((row) => Math.abs(Math.log(row.figures.ratio[0] ?? 1))),
    );
    fill(
      body,
      ...[...new Set(rows.map((row) => row.group))].flatMap((group) => [
        h("tr", { class: "group" }, h("th", { colspan: FIGURES.length + 3 }, group)),
        ...rows
          .filter((row) => row.group === group)
          .sort(order)
          .map((row) => line(row, reach)),
      ]),
    );
    fill(foot, ...changes());
  }

  const savers = [".csv", ".json"].map((suffix) =>
    h(
      "button",
      { onclick: () => model.send({ type: "save", suffix }) },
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
