/** In the Tape view: measure a loop's checkpointing settings, and copy the line for one. */

import { fill, h, icon, messageOf } from "../../../common/dom.js";
import { copyButton } from "../../panels/export.js";

/** @import { Store } from "../../store.js" */
/** @import { Answers, Measured } from "../../types.js" */

const HEADINGS = ["setting", "memory", "time", "gradient"];

/** @type {(status: string) => "check" | "note" | "error"} */
const signOf = (status) =>
  status === "right" ? "check" : ["ignored", "not-checked"].includes(status) ? "note" : "error";

/** @param {Store} store */
export function checkpointing(store) {
  const element = h("section", { class: "settings", hidden: true });
  /** @type {Answers["checkpointing"]["loops"]} */
  let loops = [];
  /** Which loop is on show, and which of its rows if not the best. */
  let [loop, picked] = [0, -1];
  let [version, wasBusy] = [-1, false];

  /** @param {Measured} measured */
  function table({ rows, best }) {
    const lines = rows.map(([[name, memory, time, gradient], status, line], index) => {
      const properties = {
        "aria-pressed": index === (picked < 0 ? best : picked),
        "data-key": `setting${index}`,
        title: "Show the line for this setting",
        onclick: () => ((picked = index), draw()),
      };
      const sign = signOf(status);
      return h(
        "tr",
        {},
        h(
          "td",
          {},
          status === "right" && line ? h("button", properties, name) : name,
          index === best && h("span", { class: "number", title: "Recommended" }, " ◆"),
        ),
        h("td", {}, memory),
        h("td", {}, time),
        h("td", { class: sign === "error" ? sign : "" }, icon(sign), ` ${gradient}`),
      );
    });
    return h("table", {}, h("tr", {}, ...HEADINGS.map((text) => h("th", {}, text))), ...lines);
  }

  /** @param {Measured} measured */
  function results(measured) {
    const { plot, rows, best, checked, advice } = measured;
    const svg = plot && new DOMParser().parseFromString(plot, "image/svg+xml").documentElement;
    const [, , line, where] = rows[picked < 0 ? (best ?? -1) : picked] ?? [];
    return [
      h("p", {}, h("b", {}, advice), ` ${checked}`),
      line &&
        h(
          "div",
          { class: "settings-line" },
          h("code", {}, line),
          copyButton(store, "Copy", () => line),
        ),
      where && h("p", { class: "muted" }, where),
      h("div", { class: "settings-results" }, svg, table(measured)),
    ];
  }

  function draw() {
    const { live } = store.host;
    element.hidden = !loops.some(([, measured]) => live || measured);
    if (element.hidden) return;
    const [words, measured] = loops[loop];
    const options = loops.map(([text, done], index) =>
      h("option", { selected: index === loop, disabled: !live && !done }, text),
    );
    /** @param {{target: HTMLSelectElement}} event */
    const onchange = ({ target }) => (([loop, picked] = [target.selectedIndex, -1]), draw());
    const start = {
      title: "Compile the loop with each of Enzyme's settings, check its gradient, and time it",
      disabled: wasBusy,
      "data-key": "settings",
      onclick: () => store.host.start("measure", loop),
    };
    fill(
      element,
      h(
        "header",
        {},
        live && h("button", start, "Measure checkpointing"),
        live ? "of" : "Checkpointing",
        loops.length > 1
          ? h("select", { "aria-label": "Loop", "data-key": "loop", onchange }, ...options)
          : ` ${words}`,
      ),
      ...(measured ? results(measured) : []),
    );
  }

  async function update() {
    const { measurements, task } = store.summary;
    if (measurements === version && wasBusy === !!task?.activity) return;
    wasBusy = !!task?.activity;
    const isNews = version >= 0 && measurements !== version;
    if (measurements !== version) {
      [version, picked] = [measurements, -1];
      try {
        ({ loops } = await store.host.ask(["checkpointing", measurements]));
      } catch (error) {
        element.hidden = false;
        return fill(element, h("p", { class: "error" }, messageOf(error)));
      }
      const done = loops.findIndex(([, measured]) => measured);
      if (done >= 0 && !loops[loop][1]) loop = done;
    }
    draw();
    const around = element.parentElement;
    if (isNews && around)
      around.scrollTop += element.getBoundingClientRect().top - around.getBoundingClientRect().top;
  }

  return { element, update };
}
