/** The Code view: a stage's text, with each finding under its op. */

import { fill, h, icon } from "../../common/dom.js";
import { litOps } from "../scene.js";
import { legend } from "../legend.js";
import { columns, lineRow, marginsOf, overlayColumns } from "../lines/line.js";
import { Rows } from "../lines/rows.js";
import { sourcePane } from "./ad/source_pane.js";

/** @import { Display } from "../lines/display.js" */
/** @import { View } from "../explorer.js" */
/** @import { Scene, Store } from "../store.js" */
/** @import { Finding } from "../types.js" */

const FOLD = -2;

/**
 * How many of the first lines only define debug info and locations. None fold if one is at fault.
 * @param {string[]} lines
 * @param {Finding[]} findings
 */
function debugInfoLines(lines, findings) {
  const end = Math.max(
    0,
    lines.findIndex((line) => !/^(#|$)/.test(line)),
  );
  const debug = lines.slice(0, end).filter((line) => / = (#llvm\.|loc\(|distinct)/.test(line));
  return debug.length > 2 && findings.every(({ line }) => Number(line) > end) ? end : 0;
}

/** @type {View} */
export const view = { title: "Code", place: 10, create, key: "c" };

/**
 * @param {Store} store
 * @param {Display} display
 */
function create(store, display) {
  const rows = new Rows();
  const source = sourcePane(store, display);
  const banner = h("div", { class: "banner" });
  let revealed = "";
  let unfolded = false;

  async function update() {
    const { scene } = store;
    if (!scene) return;
    const { code, entry } = scene;
    const findings = store.findingsIn(entry).filter((finding) => finding.line);
    /** @type {(number | Finding)[]} */
    const list = code.lines.map((_, line) => line);
    for (const finding of findings.reverse().sort((a, b) => Number(b.line) - Number(a.line))) {
      list.splice(Number(finding.line), 0, finding);
    }
    const folded = unfolded ? 0 : debugInfoLines(code.lines, findings);
    if (folded && !store.query) list.splice(0, folded, FOLD);
    const faults = new Map(findings.map((finding) => [Number(finding.line) - 1, finding.severity]));

    const margins = marginsOf(scene.marked);
    const tools = h("span", { class: "tools" }, sourceButton(display), display.buttons());
    fill(banner, ...legend(store, scene), tools);
    source.element.hidden = !display.showsSource;

    /** @param {number} index */
    const draw = (index) => {
      const row = list[index];
      if (row === FOLD) {
        const onclick = () => {
          unfolded = true;
          update();
        };
        return h(
          "div",
          { class: "fold", role: "button", onclick },
          `⋯ ${folded} lines of debug info and aliases`,
        );
      }
      if (typeof row !== "number") {
        const properties = { class: `inline ${row.severity}`, title: row.message };
        return h("div", properties, icon(row.severity), h("span", {}, row.message));
      }
      const fault = faults.has(row) ? `fault-${faults.get(row)}` : "";
      return display.trim(lineRow(store, scene, row, { kind: fault, margins }), code.lines[row]);
    };
    /** @param {number} index */
    const linesOf = (index) => {
      const row = list[index];
      if (row === FOLD) return code.lines.slice(0, folded);
      return typeof row === "number" ? [code.lines[row]] : [];
    };
    rows.set(list.length, columns(code) + overlayColumns(scene), draw, {
      wraps: display.wraps,
      texts: { subject: `${entry.base} ${list.length}`, linesOf },
    });

    reveal(scene, list, faults);
    if (display.showsSource) await source.update([{ scene, title: "ops", counts: () => true }]);
  }

  /** @type {(scene: Scene, list: (number | Finding)[], faults: Map<number, string>) => void} */
  function reveal(scene, list, faults) {
    const { code, entry } = scene;
    const firstFault = faults.size ? Math.min(...faults.keys()) : -1;
    const shown = scene.op > 0 ? scene.op : litOps(scene)[0];
    const line = store.line >= 0 ? store.line : shown ? code.starts[shown] : firstFault;
    const key = `${entry.id} ${line} ${store.query}`;
    if (key === revealed) return;
    revealed = key;
    if (store.line >= 0 && store.query) rows.revealPart(list.indexOf(line), "mark.irl-found");
    else rows.reveal(list.indexOf(line));
  }

  const sides = h("div", { class: "beside" }, source.element, rows.element);
  const element = h("div", { class: "stack" }, banner, sides);
  const keys = { ...display.keys, s: display.toggleSource };
  return { element, update, keys, markAll: () => rows.markAll() };
}

/** @param {Display} display */
const sourceButton = ({ showsSource, toggleSource }) =>
  h(
    "span",
    { class: "display" },
    h(
      "button",
      {
        title: "Show the source, with each line's op count (S)",
        "aria-pressed": showsSource,
        "data-key": "source",
        onclick: toggleSource,
      },
      "Source",
    ),
  );
