/** The Compare view: the run on show beside another, step by step, and where they first part. */

import { fill, h, icon } from "../../common/dom.js";
import { sideBySide } from "../workbench/side_by_side.js";
import { Slow } from "../workbench/slow.js";

/** @import { View } from "../explorer.js" */
/** @import { Aligned, Compared } from "../workbench/types.js" */

/** @type {View} */
export const view = {
  title: "Compare",
  place: 70,
  create,
  isOffered: ({ summary }) => !!summary.workbench?.against,
};

/** @type {(side: Aligned["sides"][number]) => HTMLElement} */
const sideOf = ([step, , ops, failed]) =>
  h(
    "span",
    { class: "side", title: step },
    h("span", { class: "name" }, step),
    step && failed && h("span", { class: "error", title: "It fails here" }, icon("error")),
    step && !failed && h("span", { class: "ops" }, ops.toLocaleString("en")),
  );

/** @type {View["create"]} */
function create(store, display, bench) {
  const [aligning, valuing, fetching] = [new Slow(), new Slow(), new Slow()];
  const texts = sideBySide(display, () => display.splitsRuns);
  const picker = h("span", { class: "picker" });
  const inText = h("button", { onclick: () => choose(compared?.parting) }, "in text");
  const inValues = h("button", { title: "Runs both", onclick: findInValues }, "in values");
  const list = h("div", { class: "choices aligned", role: "listbox", "aria-label": "Steps" });
  const tools = h(
    "span",
    { class: "tools" },
    h("span", { class: "muted" }, "First difference"),
    h("span", { class: "segments" }, inText, inValues),
  );
  const element = h(
    "div",
    { class: "stack" },
    h("div", { class: "banner" }, picker, tools),
    h("div", { class: "verdicts" }, aligning.element, valuing.element),
    h(
      "div",
      { class: "two-parts" },
      list,
      h("div", { class: "stack" }, fetching.element, texts.element),
    ),
  );
  /** @type {Compared | null} */
  let compared = null;
  let [key, chosen, showsIdle, picked] = [-1, -1, false, ""];

  /** The rows that are listed. Steps that change nothing on either side are left out at first. */
  const listed = () =>
    (compared?.rows ?? []).flatMap(({ isIdle }, at) =>
      showsIdle || !isIdle || at === 0 || at === chosen || at === compared?.parting ? [at] : [],
    );

  function drawList() {
    const [rows, shown] = [compared?.rows ?? [], listed()];
    /** @param {number} at */
    const row = (at) => {
      const { sides, differs } = rows[at];
      const [sign, title] = differs ? ["≠", "The modules differ"] : ["=", "The same module"];
      return h(
        "div",
        {
          class: "pass",
          role: "option",
          "aria-selected": at === chosen,
          onclick: () => choose(at),
        },
        sideOf(sides[0]),
        h("span", { class: `verified ${differs ? "warning" : "muted"}`, title }, sign),
        sideOf(sides[1]),
      );
    };
    const onclick = () => ((showsIdle = true), drawList());
    const idle = rows.length - shown.length;
    fill(
      list,
      ...shown.map(row),
      idle > 0 && h("div", { class: "pass folded", onclick }, `${idle} that change nothing`),
    );
    const { offsetTop = 0 } = /** @type {HTMLElement} */ (
      list.children[shown.indexOf(chosen)] ?? {}
    );
    const lowest = offsetTop + 50 - list.clientHeight;
    list.scrollTop = Math.max(Math.min(list.scrollTop, offsetTop), lowest);
  }

  /** @param {number | null | undefined} at */
  function choose(at) {
    if (!compared || typeof at !== "number") return;
    chosen = at;
    drawList();
    const [[, a], [, b]] = compared.rows[at].sides;
    const heading = h("span", { class: "muted nowrap" }, `A stage ${a} → B stage ${b}`);
    texts.show(null);
    fetching.run(
      (signal) => store.host.ask(["compared_row", key, at], signal),
      (both) => texts.show(both, heading),
    );
  }

  function findInValues() {
    valuing.run(
      (signal, tell) => store.host.ask(["compared_values", key], signal, tell),
      ({ row, words }) => (choose(row), words),
    );
  }

  function update() {
    const others = bench.branches.filter((branch) => branch !== bench.shown);
    const wanted = bench.against ?? store.summary.workbench?.against;
    const other = others.find(({ id }) => id === wanted) ?? others.at(0);
    const state = JSON.stringify([bench.branches, bench.shown, other]);
    if (state === picked) return texts.draw();
    picked = state;
    /** @param {{target: HTMLSelectElement}} event */
    const onchange = ({ target }) => ((bench.against = target.value), update());
    const options = others.map(({ id, name, about, kind }) => {
      const label = kind === "other" && about ? `${name}, ${about}` : name;
      return h("option", { value: id, title: about, selected: id === other?.id }, label);
    });
    const isCells = other?.kind === "other" && bench.shown?.kind !== "named";
    const { title, pipeline } = store.summary;
    const own = isCells ? [title, pipeline].filter(Boolean).join(", ") : bench.shown?.name;
    const select = h("select", { "aria-label": "A", "data-key": "a", onchange }, ...options);
    fill(picker, h("b", {}, "A"), select, h("span", {}, h("b", {}, "B "), own));
    if (other?.key === key) return;
    [key, compared, chosen] = [other?.key ?? -1, null, -1];
    inText.disabled = inValues.disabled = true;
    for (const slow of [aligning, valuing, fetching]) slow.clear();
    texts.show(null);
    drawList();
    if (!other)
      return fill(picker, "There is no second run. Edit a stage or the passes to get one.");
    aligning.run(
      (signal) => store.host.ask(["compared", key], signal),
      (answer) => {
        compared = answer;
        [inText.disabled, inValues.disabled] = [answer.parting === null, false];
        choose(answer.parting ?? answer.rows.length - 1);
        return answer.summary;
      },
    );
  }

  /** @param {number} direction */
  const step = (direction) => () => choose(listed()[listed().indexOf(chosen) + direction]);
  const [up, down] = [step(-1), step(1)];
  const keys = { ...texts.keys, arrowup: up, arrowleft: up, arrowdown: down, arrowright: down };
  return { element, update, keys, hasOwnSearch: true, markAll: texts.markAll };
}
