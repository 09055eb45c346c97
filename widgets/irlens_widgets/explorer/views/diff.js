/** The Diff view: two stages aligned by op, side by side or unified, with equal runs folded. */

import { fill, h, iconButton, item, messageOf, plural } from "../../common/dom.js";
import { columns, lineRow, marginsOf } from "../lines/line.js";
import { Rows } from "../lines/rows.js";
import { CONTEXT, arrange, changes, linesOn, placesOf, textAt } from "./alignment.js";

/** @import { Display } from "../lines/display.js" */
/** @import { View } from "../explorer.js" */
/** @import { Finder } from "../panels/search.js" */
/** @import { StageEntry } from "../types.js" */
/** @import { Store } from "../store.js" */
/** @import { Item, Place, Shown, Side } from "./alignment.js" */

/**
 * Where N, P or a search has led. The selection cannot say, as an op may have many lines.
 * @typedef {Place & {key: string, anchor: Store["anchor"], mark: "token" | "found"}} Cursor
 */

/** @type {View} */
export const view = { title: "Diff", place: 20, create, key: "d" };

/**
 * @param {Store} store
 * @param {Display} display
 */
function create(store, display) {
  const rows = new Rows();
  const banner = h("div", { class: "banner" });
  const element = h("div", { class: "stack" }, banner, rows.element);
  /** @type {Set<number>} */
  let unfolded = new Set();
  /** @type {Shown | null} */
  let shown = null;
  /** @type {Item[]} */
  let items = [];
  /** @type {Cursor | null} */
  let cursor = null;
  /** @type {Cursor | null} */
  let revealedCursor = null;
  let revealed = "";
  let turn = 0;

  /** @type {(at: Shown, side: Side, op: number) => number} */
  const rowOf = ({ diff, scenes }, side, op) =>
    op > 0 ? linesOn(diff, side).indexOf(scenes[side].code.starts[op]) : -1;

  /** @type {(at: Shown) => Place[]} the selected op's first lines, with the picked side first */
  function selection(at) {
    /** @type {Side[]} */
    const sides = store.anchor?.stage === at.scenes[0].entry.base ? [0, 1] : [1, 0];
    const places = sides.map((side) => ({ row: rowOf(at, side, at.scenes[side].op), side }));
    return places.filter(({ row }) => row >= 0);
  }

  /** @type {(at: Shown) => Cursor | null} null once the user has gone elsewhere */
  const cursorIn = ({ key }) =>
    cursor?.key === key && cursor.anchor === store.anchor ? cursor : null;

  /** @type {(at: Shown, place: Place, mark: Cursor["mark"]) => void} */
  function moveTo({ diff, scenes, key }, { row, side }, mark) {
    const line = linesOn(diff, side)[row];
    store.select(scenes[side].code.owners[line], scenes[side].entry.id);
    if (side) store.line = line;
    cursor = { row, side, key, mark, anchor: store.anchor };
  }

  /** @type {(at: Shown, row: number, side: Side) => HTMLElement} */
  function cell(at, row, side) {
    const { diff, scenes } = at;
    const [line, kind] = [linesOn(diff, side)[row], item(diff.kinds, row)];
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
    const drawn = lineRow(store, scenes[side], line, { kind: look, sign, spans, margins });
    const here = cursorIn(at);
    drawn.classList.toggle("irl-here", here?.row === row && here.side === side);
    drawn.dataset.side = String(side);
    return display.trim(drawn, scenes[side].code.lines[line]);
  }

  /** @type {(at: Shown, item: Item, pane: number) => string[]} */
  function textsOf(at, { row, side, folded = 1 }, pane) {
    const from = side ?? (display.splits && pane === 0 ? 0 : 1);
    return Array.from({ length: folded }, (_, i) => textAt(at, row + i, from) ?? []).flat();
  }

  /** @param {Shown} at */
  function draw(at) {
    const { diff, scenes } = at;
    const [split, here, selected] = [display.splits, cursorIn(at), selection(at)];
    for (const { row } of here ? [here, ...selected] : selected)
      for (let near = row - CONTEXT; near <= row + CONTEXT; near++) unfolded.add(near);
    const adjoints = new Set([...scenes[1].adjoints].map((op) => rowOf(at, 1, op)));
    items = arrange(diff, adjoints, unfolded, split);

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
      {
        panes: split ? 2 : 1,
        wraps: display.wraps,
        texts: {
          subject: `${at.key} ${split} ${items.length}`,
          linesOf: (index, pane) => textsOf(at, items[index], pane),
        },
      },
    );
    drawBanner(scenes[1].entry, at);

    const key = `${at.key} ${selected[0]?.row} ${split}`;
    if (here && (here !== revealedCursor || key !== revealed)) {
      const mark = `mark.irl-${here.mark}`;
      const twin = items.findIndex(({ row }) => row === here.row);
      const own = split
        ? twin
        : items.findIndex(({ row, side }) => row === here.row && side === here.side);
      // In a unified diff a deletion within a line is marked only in the old line, just above.
      const isOnlyOld = here.mark === "token" && !diff.spans[here.row]?.[1].length;
      rows.reveal(twin);
      rows.revealPart(isOnlyOld ? twin : own, `[data-side="${here.side}"] ${mark}`, mark);
    } else if (key !== revealed) {
      const target = selected[0]?.row ?? changes(diff)[0];
      const index = items.findIndex(({ row, folded }) => row === target && !folded);
      rows.reveal(Math.max(0, index));
    }
    [revealed, revealedCursor] = [key, here];
  }

  /** @type {(entry: StageEntry, at: Shown | null) => void} `at` is null if the diff failed */
  function drawBanner(entry, at) {
    const counts = Object.entries(at?.diff.counts ?? {}).filter(([, count]) => count);
    const nothing =
      entry.previous || store.against
        ? "No op differs."
        : "This is the input; pick a stage to compare it with.";
    const layout = (/** @type {boolean} */ to, /** @type {string} */ name) =>
      h(
        "button",
        {
          "aria-pressed": display.splits === to,
          "data-key": name,
          onclick: () => (display.splits = to),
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
        at && !counts.length && nothing,
      ),
      h(
        "span",
        { class: "tools" },
        iconButton("up", "Previous change (P)", () => nextChange(-1)),
        iconButton("down", "Next change (N)", () => nextChange(1)),
        h("span", { class: "segments" }, layout(false, "Unified"), layout(true, "Split")),
        display.buttons(),
      ),
    );
  }

  /** @param {1 | -1} direction */
  function nextChange(direction) {
    if (!shown) return;
    const starts = changes(shown.diff);
    const here = (cursorIn(shown) ?? selection(shown)[0])?.row ?? -1;
    const row =
      direction > 0
        ? (starts.find((start) => start > here) ?? starts[0])
        : (starts.findLast((start) => start < here) ?? starts.at(-1));
    if (row !== undefined)
      moveTo(shown, { row, side: shown.diff.right[row] >= 0 ? 1 : 0 }, "token");
  }

  /** @returns {Finder | null} in which each row has two positions, its left and its right side */
  function finder() {
    const at = shown;
    if (!at) return null;
    const position = (/** @type {Place} */ { row, side }) => 2 * row + side;
    const here = cursorIn(at) ?? selection(at)[0];
    return {
      subject: `diff ${at.key} ${display.splits}`,
      find: (query) => placesOf(at, query, display.splits).map(position),
      here: here ? position(here) : -1,
      go: (to) => moveTo(at, { row: Math.floor(to / 2), side: to % 2 ? 1 : 0 }, "found"),
    };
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
      shown = null;
      drawBanner(scene.entry, null);
      rows.set(1, 0, () => h("div", { class: "inline error" }, messageOf(error)));
    }
    element.ariaBusy = "false";
  }

  const keys = { ...display.keys, n: () => nextChange(1), p: () => nextChange(-1) };
  return { element, update, keys, finder, markAll: () => rows.markAll() };
}
