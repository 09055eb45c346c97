/** The Applies view: the passes and patterns that would change the stage, or the selected op. */

import { fill, h, item, signed } from "../../common/dom.js";
import { sideBySide } from "../workbench/side_by_side.js";
import { Slow } from "../workbench/slow.js";

/** @import { View } from "../explorer.js" */

/** @type {View} */
export const view = {
  title: "Applies",
  place: 47,
  key: "i",
  isOffered: ({ host }) => host.live,
  create,
};

/** @type {View["create"]} */
function create(store, display, bench) {
  const [survey, fetching] = [new Slow(), new Slow()];
  const preview = sideBySide(display, () => display.splits);
  const scope = h("span", { class: "segments" });
  const list = h("div", { class: "choices", role: "listbox", "aria-label": "What applies" });
  const element = h(
    "div",
    { class: "stack" },
    h("div", { class: "banner" }, scope, survey.element),
    h(
      "div",
      { class: "two-parts" },
      list,
      h("div", { class: "stack" }, fetching.element, preview.element),
    ),
  );
  /** @type {[name: string, kind: string, ops: number][]} */
  let rows = [];
  let [isOfOp, asked, chosen] = [false, "", -1];

  /** @param {number} index */
  function choose(index) {
    const stage = store.scene?.entry;
    if (!stage || !rows[index]) return;
    const [name] = rows[(chosen = index)];
    [...list.children].forEach((row, at) => (row.ariaSelected = String(at === index)));
    const row = /** @type {HTMLElement} */ (list.children[index]);
    const lowest = row.offsetTop + row.offsetHeight - list.clientHeight;
    list.scrollTop = Math.max(Math.min(list.scrollTop, row.offsetTop), lowest);
    const title = `Run ${name} after this stage, and then the rest of the pipeline`;
    const onclick = () => bench.change("apply", stage.id, name);
    preview.show(null);
    fetching.run(
      (signal) => store.host.ask(["effect", stage.base, name], signal),
      (both) => preview.show(both, h("button", { class: "go", title, onclick }, "Apply")),
    );
  }

  /** @type {(row: (typeof rows)[number], index: number) => HTMLElement} */
  const rowOf = ([name, kind, ops], index) =>
    h(
      "div",
      { class: "pass", role: "option", title: `${kind} ${name}`, onclick: () => choose(index) },
      h("span", { class: "name" }, name),
      kind === "pass" && h("span", { class: "tag" }, kind),
      h("span", { class: `delta ${ops > 0 ? "more" : "fewer"}` }, ops ? signed(ops) : "~"),
    );

  function update() {
    const { scene } = store;
    if (!scene || store.loading) return;
    const op = isOfOp && scene.op > 0 ? scene.op : -1;
    /** @type {(label: string, ofOp: boolean) => HTMLElement} */
    const button = (label, ofOp) =>
      h(
        "button",
        {
          "aria-pressed": ofOp === op > 0,
          "data-key": `scope${Number(ofOp)}`,
          disabled: ofOp && scene.op <= 0,
          title: ofOp && scene.op <= 0 && "Select an op in Code first",
          onclick: () => ((isOfOp = ofOp), update()),
        },
        label,
      );
    const opName = scene.op > 0 ? item(scene.code.names, scene.op).split(".").at(-1) : "op";
    fill(scope, button("Whole stage", false), button(`Selected ${opName}`, true));
    if (asked === `${scene.entry.id} ${op}`) return preview.draw();
    asked = `${scene.entry.id} ${op}`;
    [rows, chosen] = [[], -1];
    fill(list);
    fetching.clear();
    preview.show(null);
    survey.run(
      (signal, tell) => store.host.ask(["applicable", scene.entry.base, op], signal, tell),
      (answer) => {
        fill(list, ...(rows = answer.rows).map(rowOf));
        choose(0);
        return answer.summary;
      },
    );
  }

  const keys = {
    ...preview.keys,
    arrowup: () => choose(chosen - 1),
    arrowdown: () => choose(chosen + 1),
  };
  return { element, update, keys, hasOwnSearch: true, markAll: preview.markAll };
}
