/** Two modules that are no stages of the run on show, aligned by op, with equal runs folded. */

import { fill, h, iconButton, item, plural } from "../../common/dom.js";
import { columns, lineText } from "../lines/line.js";
import { Rows } from "../lines/rows.js";
import { arrange, changes, linesOn } from "../views/alignment.js";

/** @import { Child } from "../../common/dom.js" */
/** @import { Display } from "../lines/display.js" */
/** @import { Item, Side } from "../views/alignment.js" */
/** @import { SideBySide } from "./types.js" */

/**
 * @param {Display} display
 * @param {() => boolean} splits
 */
export function sideBySide(display, splits) {
  const rows = new Rows();
  const banner = h("div", { class: "banner" });
  const element = h("div", { class: "stack side-by-side" }, banner, rows.element);
  /** @type {SideBySide | null} */
  let shown = null;
  /** @type {Child[]} */
  let heading = [];
  /** @type {Set<number>} */
  let unfolded = new Set();
  /** @type {Item[]} */
  let items = [];
  let [change, serial] = [0, 0];

  /** @type {(both: SideBySide, row: number, side: Side) => HTMLElement} */
  function cell({ diff, codes }, row, side) {
    const [line, kind, code] = [linesOn(diff, side)[row], item(diff.kinds, row), codes[side]];
    if (line < 0) return h("div", { class: "line blank" });
    const look = kind === "same" || kind === "moved" ? kind : side ? "added" : "removed";
    const text = lineText({ code, op: -1, argument: [] }, line, [
      [diff.spans[row]?.[side] ?? [], "token"],
    ]);
    const drawn = h(
      "div",
      { class: `line ${look}`, "data-side": side },
      h("span", { class: "lineno" }, String(line + 1)),
      h("span", { class: "sign" }, { same: "", moved: "↕", added: "+", removed: "−" }[look]),
      h("span", { class: "clip" }, text),
    );
    return display.trim(drawn, code.lines[line]);
  }

  function draw() {
    const [both, split] = [shown, splits()];
    element.hidden = !both;
    if (!both) return;
    const counts = Object.entries(both.diff.counts).filter(([, count]) => count);
    fill(
      banner,
      ...heading,
      h(
        "span",
        { class: "counts" },
        ...counts.map(([kind, count]) => h("span", { class: `count-${kind}` }, `${count} ${kind}`)),
        !counts.length && "No op differs.",
      ),
      h(
        "span",
        { class: "tools" },
        iconButton("up", "Previous change (P)", () => step(-1)),
        iconButton("down", "Next change (N)", () => step(1)),
        display.buttons(),
      ),
    );
    items = arrange(both.diff, new Set(), unfolded, split);
    /** @param {number} index */
    const drawRow = (index) => {
      const { row, side, folded } = items[index];
      if (side !== undefined) return cell(both, row, side);
      if (!folded) return h("div", { class: "pair" }, cell(both, row, 0), cell(both, row, 1));
      const onclick = () => {
        for (let i = 0; i < folded; i++) unfolded.add(row + i);
        draw();
      };
      return h("button", { class: "fold", onclick }, `⋯ ${plural(folded, "unchanged line")}`);
    };
    /** @type {(index: number, pane: number) => string[]} */
    const linesOf = (index, pane) => {
      const { row, side = split && pane === 0 ? 0 : 1, folded = 1 } = items[index];
      const lines = linesOn(both.diff, side).slice(row, row + folded);
      return lines.flatMap((line) => both.codes[side].lines[line] ?? []);
    };
    rows.set(items.length, Math.max(...both.codes.map(columns)), drawRow, {
      panes: split ? 2 : 1,
      wraps: display.wraps,
      texts: { subject: `${serial} ${split} ${items.length}`, linesOf },
    });
  }

  /** @param {number} direction */
  function step(direction) {
    const starts = shown ? changes(shown.diff) : [];
    change = starts.length && (change + direction + starts.length) % starts.length;
    const index = items.findIndex(({ row }) => row === starts[change]);
    rows.reveal(Math.max(0, index));
  }

  /** @type {(both: SideBySide | null, ...heading: Child[]) => void} */
  function show(both, ...words) {
    [shown, heading, unfolded, change] = [both, words, new Set(), 0];
    serial++;
    draw();
    if (both) step(0);
  }

  element.hidden = true;
  const keys = { ...display.keys, n: () => step(1), p: () => step(-1) };
  return { element, show, draw, keys, markAll: () => rows.markAll() };
}
