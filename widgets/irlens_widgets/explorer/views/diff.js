/** The Diff view: two stages aligned by op, side by side or unified, with equal runs folded. */

import { fill, h, iconButton, item, messageOf, plural } from "../../shared/dom.js";
import { columns, lineRow, marginsOf } from "../line.js";
import { Rows } from "../rows.js";

/** @import { View } from "../explorer.js" */
/** @import { Scene, Store } from "../store.js" */
/** @import { Diff } from "../types.js" */
/** @typedef {{row: number, side?: 0 | 1, folded?: number}} Item */
/** @typedef {{diff: Diff, scenes: [Scene, Scene], key: string}} Shown */

const CONTEXT = 3;
const WIDE_ENOUGH_TO_SPLIT = 1000;

/**
 * @param {Diff} diff
 * @param {Set<number>} wanted  rows to show although they are the same on both sides
 * @param {Set<number>} unfolded
 * @param {boolean} split
 */
function arrange(diff, wanted, unfolded, split) {
  const count = diff.left.length;
  const visible = new Uint8Array(count);
  for (let row = 0; row < count; row++) {
    if (unfolded.has(row)) visible[row] = 1;
    if (wanted.has(row) || item(diff.kinds, row) !== "same") {
      visible.fill(1, Math.max(0, row - CONTEXT), row + CONTEXT + 1);
    }
  }
  /** @type {Item[]} */
  const items = [];
  for (let row = 0; row < count; row++) {
    const next = visible[row] ? row : visible.indexOf(1, row);
    const folded = (next < 0 ? count : next) - row;
    if (folded > 2) {
      items.push({ row, folded });
      row += folded - 1;
    } else if (split) items.push({ row });
    else {
      if (diff.left[row] >= 0 && item(diff.kinds, row) !== "same") items.push({ row, side: 0 });
      if (diff.right[row] >= 0) items.push({ row, side: 1 });
    }
  }
  return items;
}

/** @type {View} */
export const view = { title: "Diff", place: 20, create, key: "d" };

/** @param {Store} store */
function create(store) {
  const rows = new Rows();
  const banner = h("div", { class: "banner" });
  const element = h("div", { class: "stack" }, banner, rows.element);
  /** @type {Set<number>} */
  let unfolded = new Set();
  /** @type {Shown | null} */
  let shown = null;
  /** @type {Item[]} */
  let items = [];
  /** @type {boolean | null} null until the user chooses */
  let chosenSplit = null;
  let revealed = "";
  let turn = 0;

  /** @type {(at: Shown, row: number, side: 0 | 1) => number} */
  const opAt = ({ diff, scenes }, row, side) =>
    scenes[side].code.owners[(side ? diff.right : diff.left)[row]] ?? -1;

  /** @type {(at: Shown, row: number, side: 0 | 1) => HTMLElement} */
  function cell({ diff, scenes }, row, side) {
    const [line, kind] = [(side ? diff.right : diff.left)[row], item(diff.kinds, row)];
    if (line < 0) return h("div", { class: "line blank" });
    const look = kind === "same" || kind === "moved" ? kind : side ? "added" : "removed";
    const sign = { same: "", moved: "↕", added: "+", removed: "−" }[look];
    const striped = scenes.flatMap(({ marked }) =>
      marked.filter((one) => one.overlay.paints === "edge"),
    );
    const byName = new Map(
      marginsOf(striped)
        .filter(({ width }) => width)
        .map((one) => [one.name, one]),
    );
    const [spans, margins] = [diff.spans[row]?.[side], [...byName.values()]];
    return lineRow(store, scenes[side], line, { kind: look, sign, spans, margins });
  }

  /** @param {Shown} at */
  function draw(at) {
    const { diff, scenes } = at;
    const split =
      chosenSplit ?? (store.host.prefersSplit() || element.clientWidth >= WIDE_ENOUGH_TO_SPLIT);
    const rowOf = (/** @type {0 | 1} */ side, /** @type {number} */ op) =>
      op > 0 ? (side ? diff.right : diff.left).indexOf(scenes[side].code.starts[op]) : -1;
    const picked = store.anchor?.stage === scenes[0].entry.base ? [0, 1] : [1, 0];
    const selected = /** @type {(0 | 1)[]} */ (picked)
      .map((side) => rowOf(side, scenes[side].op))
      .filter((row) => row >= 0);
    for (const row of selected)
      for (let near = row - CONTEXT; near <= row + CONTEXT; near++) unfolded.add(near);
    items = arrange(
      diff,
      new Set([...scenes[1].adjoints].map((op) => rowOf(1, op))),
      unfolded,
      split,
    );

    const width = Math.max(...scenes.map((scene) => columns(scene.code)));
    rows.set(
      items.length,
      width,
      (index) => {
        const { row, side, folded } = items[index];
        if (side !== undefined) return cell(at, row, side);
        if (!folded) return h("div", { class: "pair" }, cell(at, row, 0), cell(at, row, 1));
        const onclick = () => {
          for (let i = 0; i < folded; i++) unfolded.add(row + i);
          draw(at);
        };
        return h("button", { class: "fold", onclick }, `⋯ ${plural(folded, "unchanged line")}`);
      },
      split ? 2 : 1,
    );

    const key = `${at.key} ${selected[0]} ${split}`;
    if (key !== revealed) {
      const target =
        selected[0] ?? diff.kinds.at.findIndex((_, row) => item(diff.kinds, row) !== "same");
      rows.reveal(
        Math.max(
          0,
          items.findIndex(({ row, folded }) => row === target && !folded),
        ),
      );
    }
    revealed = key;
    drawBanner(at, split);
  }

  /** @type {(at: Shown, split: boolean) => void} */
  function drawBanner(at, split) {
    const { entry } = at.scenes[1];
    const counts = Object.entries(at.diff.counts).filter(([, count]) => count);
    const nothing =
      entry.previous || store.against
        ? "No op differs."
        : "This is the input; pick a stage to compare it with.";
    const layout = (/** @type {boolean} */ to, /** @type {string} */ name) =>
      h(
        "button",
        {
          "aria-pressed": split === to,
          "data-key": name,
          onclick: () => {
            chosenSplit = to;
            draw(at);
          },
        },
        name,
      );
    const options = store
      .order()
      .map(({ id, name }) =>
        h("option", { value: id, selected: id === store.against }, `${id} ${name}`),
      );
    /** @param {{target: HTMLSelectElement}} event */
    const onchange = ({ target }) => {
      store.against = target.value || null;
      store.refresh();
    };
    fill(
      banner,
      h(
        "select",
        { "aria-label": "Compare with", "data-key": "against", onchange },
        h("option", { value: "" }, "previous stage"),
        ...options,
      ),
      h("span", { class: "muted nowrap" }, `→ ${entry.id} ${entry.name}`),
      h(
        "span",
        { class: "counts" },
        ...counts.map(([kind, count]) => h("span", { class: `count-${kind}` }, `${count} ${kind}`)),
        !counts.length && nothing,
      ),
      iconButton("up", "Previous change (P)", () => nextChange(-1)),
      iconButton("down", "Next change (N)", () => nextChange(1)),
      h("span", { class: "segments" }, layout(false, "Unified"), layout(true, "Split")),
    );
  }

  /** @param {1 | -1} direction */
  function nextChange(direction) {
    const at = shown;
    if (!at) return;
    const differs = (/** @type {number} */ row) => row >= 0 && item(at.diff.kinds, row) !== "same";
    const sideOf = (/** @type {number} */ row) => (at.diff.right[row] >= 0 ? 1 : 0);
    const starts = at.diff.left
      .map((_, row) => row)
      .filter((row) => differs(row) && !differs(row - 1));
    const side = store.anchor?.stage === at.scenes[0].entry.base ? 0 : 1;
    const here = (side ? at.diff.right : at.diff.left).indexOf(
      at.scenes[side].code.starts[at.scenes[side].op],
    );
    const row =
      direction > 0
        ? (starts.find((start) => start > here) ?? starts[0])
        : (starts.findLast((start) => start < here) ?? starts.at(-1));
    if (row !== undefined)
      store.select(opAt(at, row, sideOf(row)), at.scenes[sideOf(row)].entry.id);
  }

  async function update() {
    const { scene } = store;
    if (!scene || store.loading) return;
    const mine = ++turn;
    const old = store.entry(store.against ?? scene.entry.previous ?? scene.entry.id);
    const key = `${old.base} ${scene.entry.base}`;
    element.ariaBusy = "true";
    try {
      const [left, diff] = await Promise.all([
        store.sceneOf(old.id),
        store.host.ask(["diff", old.base, scene.entry.base]),
      ]);
      if (mine !== turn) return;
      if (key !== shown?.key) unfolded = new Set();
      draw((shown = { diff, scenes: [left, scene], key }));
    } catch (error) {
      if (mine !== turn) return;
      rows.set(1, 0, () => h("div", { class: "inline error" }, messageOf(error)));
    }
    element.ariaBusy = "false";
  }

  return { element, update, keys: { n: () => nextChange(1), p: () => nextChange(-1) } };
}
