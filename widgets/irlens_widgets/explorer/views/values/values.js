/** The Values view: the range of every op for one input, and the selected op's elements. */

import { fill, h, icon, item, messageOf } from "../../../common/dom.js";
import { Rows } from "../../lines/rows.js";
import { Elements } from "./elements.js";

/** @import { View } from "../../explorer.js" */
/** @import { Scene, Store } from "../../store.js" */
/** @import { Values } from "../../types.js" */
/** @import { Page, Place } from "./elements.js" */

/**
 * `spot` is where the NaN or infinity of op `firstBad` is.
 * @typedef {Values & {spot: {result: number, time: number, at: number[] | null} | null,
 *   hasNonFinite: boolean}} Overview
 */

/** @type {View} */
export const view = {
  title: "Values",
  place: 40,
  create,
  key: "v",
  isOffered: (store) => store.host.live,
};

/** @param {Store} store */
function create(store) {
  const rows = new Rows();
  const banner = h("div", { class: "banner" });
  const remark = h("p", { class: "remark" });
  const detail = h("div", { class: "value" });
  const status = h("div", { class: "status", role: "status" });
  const element = h("div", { class: "stack" }, banner, remark, rows.element, detail, status);
  let stop = new AbortController();
  /** @type {Scene | null} */
  let shown = null;
  let said = { at: "", text: "" };
  let [result, turn] = [0, 0];
  /** Kept from op to op and from stage to stage, to follow one element. @type {Place} */
  const place = { time: 0, row: 0, column: 0, marked: null };
  /** @type {Elements | null} */
  let elements = null;

  /**
   * Run a question behind the spinner.
   * @template T
   * @param {(signal: AbortSignal) => Promise<T>} ask
   * @returns {Promise<T | null>}
   */
  async function running(ask) {
    const mine = ++turn;
    if (stop.signal.aborted) stop = new AbortController();
    element.ariaBusy = "true";
    fill(
      status,
      h("span", { class: "spinner" }),
      "Running this stage",
      h("button", { onclick: () => stop.abort() }, "Cancel"),
    );
    try {
      const answer = await ask(stop.signal);
      if (mine === turn) fill(status);
      return mine === turn ? answer : null;
    } catch (error) {
      if (mine !== turn) return null;
      rows.set(0, 0, () => h("div", {}));
      [detail.hidden, remark.hidden] = [true, true];
      const again = h("button", { onclick: () => store.refresh() }, "Try again");
      fill(status, stop.signal.aborted ? "The run was cancelled." : messageOf(error), again);
      return null;
    } finally {
      if (mine === turn) element.ariaBusy = "false";
    }
  }

  /** @type {(scene: Scene, values: Overview) => void} */
  function drawBanner({ entry }, values) {
    /** @param {{target: HTMLSelectElement}} event */
    const onchange = ({ target }) => {
      store.input = target.selectedIndex;
      store.refresh();
    };
    const old = store.against ?? store.entry(entry.base).previous;
    async function part() {
      const found =
        old &&
        (await running((signal) =>
          store.host.ask(["parting", old, entry.id, store.input], signal),
        ));
      if (!found) return;
      said = { at: `${entry.id} ${store.input} ${found.op}`, text: found.text };
      store.jump(found.op);
    }
    function goToFirstBad() {
      if (!values.spot) return;
      elements?.close();
      result = values.spot.result;
      Object.assign(place, { time: values.spot.time, marked: values.spot.at ?? "bad" });
      store.jump(values.firstBad);
    }
    const options = values.inputs.map((label, index) =>
      h("option", { selected: index === store.input }, label),
    );
    fill(
      banner,
      h("select", { "aria-label": "Input", "data-key": "input", onchange }, ...options),
      h("span", { class: "counts" }),
      h(
        "button",
        { disabled: !values.spot, "data-key": "bad", onclick: goToFirstBad },
        values.hasNonFinite ? "First NaN or infinity" : "No NaN or infinity",
      ),
      old &&
        h("button", { "data-key": "part", onclick: part }, `First difference from stage ${old}`),
    );
  }

  /** @type {(scene: Scene, values: Values) => Promise<void>} */
  async function drawDetail(scene, values) {
    const { code, op, entry } = scene;
    elements?.close();
    detail.hidden = op <= 0;
    if (op <= 0) return;
    const results = code.results[op];
    if (!(op in values.ranges)) {
      const why =
        "No value here: this op has no result, did not run, or is inside a reduction, a loop's condition or a batched function.";
      return fill(detail, h("div", { class: "value-head" }, why));
    }
    result = Math.min(result, results.length - 1);
    const about = [entry.base, store.input, op, result];
    elements = new Elements(
      (page) => /** @type {Promise<Page>} */ (store.host.ask(["value", ...about, page])),
      place,
    );
    /** @param {{target: HTMLSelectElement}} event */
    const onchange = ({ target }) => {
      result = target.selectedIndex;
      drawDetail(scene, values);
    };
    const names = results.map((value, index) =>
      h("option", { selected: index === result }, code.values.names[value]),
    );
    const head = h(
      "div",
      { class: "value-head" },
      results.length > 1
        ? h("select", { "aria-label": "Result", "data-key": "result", onchange }, ...names)
        : h("code", { class: "value-name" }, code.values.names[results[0]]),
      h("code", { class: "type" }, item(code.values.types, results[result])),
      h("span", { class: "muted" }, code.values.labels[results[result]] ?? ""),
      ...elements.controls,
    );
    fill(detail, head, elements.body);
    await elements.load();
  }

  async function update() {
    const { scene } = store;
    if (!scene || store.loading || scene === shown) return;
    shown = scene;
    const values = await running((signal) =>
      store.host.ask(["values", scene.entry.base, store.input], signal),
    );
    if (!values) return;
    const { code, entry } = scene;
    const ops = Object.keys(values.ranges).map(Number);
    const nonFinite = new Set(values.nonFinite);
    rows.set(ops.length, 0, (index) => {
      const op = ops[index];
      const bad = nonFinite.has(op);
      const returnedAs = code.results[op].flatMap((value) => code.values.labels[value] ?? []);
      return h(
        "div",
        {
          class: `line range ${op === scene.op ? "selected" : ""}`,
          "data-op": op,
          onclick: () => store.select(op),
        },
        h("span", { class: "lineno" }, String(code.starts[op] + 1)),
        h("span", { class: "value-name" }, code.values.names[code.results[op][0]].split("#")[0]),
        h("span", { class: "op" }, item(code.names, op).replace("stablehlo.", "")),
        h(
          "span",
          { class: bad ? "error" : "", title: values.ranges[op] },
          bad && icon("warning"),
          ` ${values.ranges[op]}`,
          returnedAs.length > 0 && h("span", { class: "muted" }, ` · ${returnedAs.join(", ")}`),
        ),
      );
    });
    drawBanner(scene, /** @type {Overview} */ (values));
    const notes = [
      said.at === `${entry.id} ${store.input} ${scene.op}` && said.text,
      ...values.notes,
    ].filter(Boolean);
    Object.assign(remark, {
      textContent: notes.join(" "),
      title: notes.join("\n"),
      hidden: !notes.length,
    });
    await drawDetail(scene, values);
    rows.reveal(ops.indexOf(scene.op));
  }

  return { element, update };
}
