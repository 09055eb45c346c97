/** The Tape view: what is kept for the reverse sweep, as a chart of totals and a table. */

import { fill, h, messageOf } from "../../../common/dom.js";
import { Rows } from "../../lines/rows.js";
import { checkpointing } from "./checkpointing.js";

/** @import { View } from "../../explorer.js" */
/** @import { Store } from "../../store.js" */
/** @import { Figure, Kept, Tape } from "../../types.js" */

const MOST_SEGMENTS = 40;
const HEADINGS = ["", "bytes", "shape", "op", "source", "loop"];

/** @type {View} */
export const view = {
  title: "Tape",
  place: 45,
  create,
  key: "m",
  isOffered: ({ summary }) => summary.state === "done" && summary.landmarks.before !== null,
};

/** @type {(kind: string, share: number, properties?: Parameters<typeof h>[1]) => HTMLElement} */
function bar(kind, share, properties = {}) {
  const element = h("span", { class: `tape-bar ${kind}`, ...properties });
  element.style.width = `${100 * share}%`;
  return element;
}

/** @param {string} name */
const short = (name) => name.replace(/^stablehlo\./, "");

/** @param {Kept[]} rows */
const sum = (rows) => rows.reduce((total, row) => total + (row.bytes ?? 0), 0);

/**
 * The widths of shape, op, source and loop. Each row is a grid of its own.
 * @param {Kept[]} rows
 */
function columns(rows) {
  const widths = [1, 2, 3].map((column) =>
    rows.reduce((most, { cells }) => Math.max(most, short(cells[column]).length), 6),
  );
  return `${widths.map((width) => `minmax(0, ${width}ch)`).join(" ")} minmax(8ch, 1fr)`;
}

/** @param {Store} store */
function create(store) {
  const rows = new Rows();
  const [words, chart] = [h("div", { class: "tape-words" }), h("div", { class: "tape-chart" })];
  const head = h("div", { class: "tape-row tape-head" }, ...HEADINGS.map((t) => h("span", {}, t)));
  const settings = checkpointing(store);
  const top = h("div", { class: "tape-top" }, words, chart, settings.element);
  const element = h("div", { class: "stack tape" }, top, head, rows.element);
  /** @type {Tape | null} */
  let tape = null;
  /** @type {Figure[] | AbortController | string | null} or why there are none */
  let figures = null;
  /** The row that was picked last. Several may have one op. */
  let picked = -1;
  let drawn = "";

  /** @param {number} op */
  const isSelected = (op) =>
    !!tape?.stage &&
    store.scene?.entry.base === store.entry(tape.stage).base &&
    store.scene.op === op;

  /** @type {(index: number, op?: number) => void} */
  function pick(index, op = tape?.rows[index]?.op) {
    if (op === undefined || !tape?.stage) return;
    picked = index;
    store.jump(op, tape.stage);
    rows.reveal(index);
  }

  async function measure() {
    const stop = (figures = new AbortController());
    try {
      figures = (await store.host.ask(["temporaries"], stop.signal)).figures;
    } catch (error) {
      figures = stop.signal.aborted ? "Measuring XLA's memory was cancelled." : messageOf(error);
    }
    update();
  }

  function progress() {
    const stop = figures;
    if (stop instanceof AbortController)
      return [
        h("span", { class: "spinner" }),
        "Compiling, to measure XLA's memory",
        h("button", { "data-key": "measure", onclick: () => stop.abort() }, "Cancel"),
      ];
    const onclick = () => ((figures = null), update());
    const again = store.host.live && h("button", { "data-key": "measure", onclick }, "Try again");
    return typeof figures === "string" ? [figures, again] : null;
  }

  /** @param {Tape} tape */
  function drawChart({ rows: kept, total }) {
    const others = Array.isArray(figures) ? figures : [];
    const most = Math.max(1, sum(kept), ...others.map(({ bytes }) => bytes ?? 0));
    const segments = kept.slice(0, MOST_SEGMENTS).map(({ op, bytes, cells }, index) =>
      bar(isSelected(op) ? "selected" : "", (bytes ?? 0) / most, {
        title: cells.join("  "),
        onclick: () => pick(index),
      }),
    );
    const rest = sum(kept.slice(MOST_SEGMENTS));
    if (rest) segments.push(bar("", rest / most, { title: "The smaller rows" }));
    /** @type {(name: string, text: string, bars: HTMLElement[]) => HTMLElement[]} */
    const line = (name, text, bars) => [
      h("span", {}, name),
      h("b", {}, text),
      h("span", { class: "tape-track" }, ...bars),
    ];
    const status = progress();
    fill(
      chart,
      ...(kept.length ? line("The tape", total, total === "?" ? [] : segments) : []),
      ...others.flatMap(({ name, bytes, text }) =>
        bytes === null
          ? [h("p", { class: "muted" }, `${name}: not measured. ${text}`)]
          : line(name, text, [bar("tape-other", bytes / most)]),
      ),
      status && h("p", { class: "muted", role: "status" }, ...status),
    );
  }

  /** @type {(kept: Kept, index: number, largest: number) => HTMLElement} */
  function row({ op, bytes, cells, loops, refilled }, index, largest) {
    const links = loops.flatMap(([loop, text], depth) => {
      /** @param {Event} event */
      const onclick = (event) => (event.stopPropagation(), pick(index, loop));
      const properties = { class: "tape-loop", "aria-pressed": isSelected(loop), onclick };
      return [depth > 0 && " × ", h("button", properties, text)];
    });
    const again = refilled ? ", refilled for each checkpoint" : "";
    const [size, shape, name, source] = cells;
    return h(
      "div",
      { class: `tape-row ${isSelected(op) ? "selected" : ""}`, onclick: () => pick(index) },
      h("span", { class: "tape-track" }, bytes !== null && bar("", bytes / largest)),
      h("span", {}, size),
      h("span", { class: "type", title: shape }, shape),
      h("span", { class: "op", title: name }, short(name)),
      h("span", { title: source }, source),
      h("span", { title: loops.map(([, text]) => text).join(" × ") + again }, ...links, again),
    );
  }

  async function update() {
    try {
      tape ??= await store.host.ask(["tape"]);
    } catch (error) {
      head.hidden = true;
      return fill(words, h("p", { class: "error" }, messageOf(error)));
    }
    settings.update();
    if (figures === null) measure();
    const state = `${store.scene?.entry.id} ${store.scene?.op} ${figures}`;
    if (state === drawn) return;
    drawn = state;
    const { headline, note, rows: kept } = tape;
    fill(words, h(kept.length ? "b" : "p", {}, headline), note && h("p", {}, note));
    drawChart(tape);
    head.hidden = !kept.length;
    element.style.setProperty("--irl-tape-columns", columns(kept));
    const largest = kept.reduce((most, { bytes }) => Math.max(most, bytes ?? 0), 1);
    rows.set(kept.length, 0, (index) => row(kept[index], index, largest));
  }

  /** @type {(direction: 1 | -1) => (event: KeyboardEvent) => unknown} */
  const vertical = (direction) => (event) =>
    event.target instanceof Element && event.target.closest(".irl-pass-list")
      ? store.step(direction, event.shiftKey)
      : pick(Math.max(0, picked + direction));
  const keys = { arrowdown: vertical(1), arrowup: vertical(-1) };
  return { element, update, keys };
}
