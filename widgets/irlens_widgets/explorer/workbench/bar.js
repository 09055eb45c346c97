/** The bar of experiments under the header. It stays away until there is one. */

import { downloadFile, fill, h, icon, iconButton } from "../../common/dom.js";
import { complain, copyButton } from "../panels/export.js";
import { menuButton } from "../panels/menu.js";

/** @import { Branch } from "./types.js" */
/** @import { Workbench } from "./workbench.js" */

const RECIPES = [
  ["python", "Copy as Python"],
  ["julia", "Copy as Julia line"],
  ["lit", "Copy as RUN line, with its input"],
];

/** @param {Workbench} bench */
export function experimentBar(bench) {
  const tabs = h("span", { class: "branches", role: "group", "aria-label": "Experiments" });
  const status = h("span", { class: "change-status", role: "status" });
  const problem = h("div", { class: "change-error", role: "alert" });
  const undo = h("button", { onclick: () => bench.change("undo") }, "Undo");
  const menu = menuButton("Experiment", items);
  const element = h("div", { class: "experiments" }, tabs, status, undo, menu, problem);
  let [isRenaming, drawn, said] = [false, "", ""];

  function items() {
    const { store, shown } = bench;
    /** @type {(label: string, isOffered: boolean, onclick: () => unknown) => HTMLElement} */
    const item = (label, isOffered, onclick) =>
      h("button", { disabled: !isOffered, onclick }, label);
    const save = () =>
      store.host.ask(["saved", Date.now()]).then(downloadFile, (error) => complain(store, error));
    return [
      item(shown?.kind === "unnamed" ? "Name" : "Rename", shown?.kind !== "first", rename),
      item("Duplicate", shown?.kind !== "first", () => bench.change("duplicate")),
      item("Delete", shown?.kind === "named", () => bench.change("delete")),
      h("hr", {}),
      ...RECIPES.map(([language, label]) =>
        copyButton(store, label, async () => (await store.host.ask(["recipe", language])).text),
      ),
      h("hr", {}),
      item("Download the trace with its experiments", true, save),
    ];
  }

  function rename() {
    isRenaming = bench.shown?.kind !== "first";
    update();
    tabs.querySelector("input")?.select();
  }

  /** @param {Branch} branch */
  function nameBox({ name }) {
    const input = h("input", { type: "text", value: name, "aria-label": "Name", maxlength: 80 });
    /** @param {boolean} keeps */
    function end(keeps) {
      if (!isRenaming) return;
      isRenaming = false;
      if (keeps && input.value !== name) bench.change("rename", input.value);
      queueMicrotask(update);
    }
    input.addEventListener("blur", () => end(true));
    input.addEventListener("keydown", ({ key }) => {
      if (key === "Enter" || key === "Escape") end(key === "Enter");
    });
    return input;
  }

  /** @param {Branch} branch */
  function tab(branch) {
    const isShown = branch === bench.shown;
    if (isShown && isRenaming) return nameBox(branch);
    const properties = {
      title: branch.about || "The run as it was, which no experiment changes",
      "aria-pressed": isShown,
      "data-key": `branch${bench.branches.indexOf(branch)}`,
      onclick: () => isShown || bench.change("switch", branch.id),
      ondblclick: () => isShown && rename(),
    };
    return h("button", properties, branch.name);
  }

  function drawStatus() {
    const { pending, error, store } = bench;
    const words =
      pending && (store.host.busy() ? "Waiting for the running cell" : pending.activity);
    if (said === `${words} ${error}`) return;
    said = `${words} ${error}`;
    const cancel = h("button", { onclick: () => bench.pending?.stop.abort() }, "Cancel");
    fill(status, ...(words ? [h("span", { class: "spinner" }), words, cancel] : []));
    const dismiss = () => ((bench.error = ""), update());
    const why = h("span", {}, `Nothing was changed. ${error}`);
    fill(problem, ...(error ? [icon("error"), why, iconButton("close", "Dismiss", dismiss)] : []));
  }

  function update() {
    const { workbench } = bench.store.summary;
    const own = bench.branches.filter(({ kind }) => kind !== "other");
    element.hidden = own.length < 2 && !workbench?.undoes && !bench.pending && !bench.error;
    undo.hidden = !workbench?.undoes;
    undo.title = `Put back ${workbench?.undoes} as it was before its last change`;
    drawStatus();
    const state = JSON.stringify([workbench, isRenaming]);
    if (state === drawn) return;
    drawn = state;
    fill(tabs, ...own.map(tab));
  }

  bench.watch(update);
  update();
  return element;
}

/**
 * The header's Compare button.
 * @param {Workbench} bench
 */
export function compareMenu(bench) {
  /** @param {Branch} branch */
  function item({ id, name, about }) {
    const onclick = () => ((bench.against = id), bench.store.show("compare"));
    return h("button", { title: about, onclick }, `With ${name}`);
  }
  const element = menuButton("Compare", () => {
    const others = bench.branches.filter((branch) => branch !== bench.shown);
    return [
      ...others.map(item),
      !others.length &&
        h("p", { class: "muted" }, "Edit a stage (E) or the passes (Shift+E) to get a second run."),
      h("hr", {}),
      h("button", { onclick: () => bench.store.show("releases") }, "Releases of Enzyme"),
    ];
  });
  element.hidden = !bench.store.host.live;
  return element;
}
