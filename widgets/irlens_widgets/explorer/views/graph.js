/** The Graph view: one function's dataflow or, if that is large, the part around the selection. */

import { download, fill, h, iconButton, messageOf, plural } from "../../common/dom.js";
import { legend } from "../legend.js";
import { PanZoom } from "./panzoom.js";

/** @import { View } from "../explorer.js" */
/** @import { Scene, Store } from "../store.js" */
/** @import { Code, Graph } from "../types.js" */

/** The least scale to start from, if that brings both sweeps into sight. */
const BOTH_SWEEPS = 0.6;
const LAYOUTS = { sweeps: "Sweeps side by side", flow: "Top to bottom" };

/** @type {(code: Code, op: number) => number} */
function functionOf(code, op) {
  while (op > 0 && !(op in code.functions)) op = code.parents[op];
  return op;
}

/** @type {View} */
export const view = { title: "Graph", place: 30, create, key: "g" };

/** @param {Store} store */
function create(store) {
  const picture = new PanZoom((target) => {
    const node = target.closest("[data-op]");
    if (!(node instanceof SVGElement)) return;
    const { live } = store.host;
    recentre = live && node.classList.contains("cut");
    store.select(Number(node.dataset.op));
    // A saved page cannot lay out the inside of a group.
    if (!live && node.classList.contains("group")) store.show("code");
  });
  const banner = h("div", { class: "banner" });
  const status = h("div", { class: "status", role: "status" });
  const element = h("div", { class: "stack" }, banner, picture.element, status);
  /** @type {{key: string, graph: Graph} | null} */
  let shown = null;
  /** @type {{key: string, stop: AbortController} | null} */
  let asking = null;
  /** The name of the function that the user picked while nothing was selected. */
  let chosen = "";
  /** The layout that the user picked. Until then, each graph has the one that suits it. */
  let layout = "";
  let recentre = false;
  let revealed = -1;

  /** @type {(scene: Scene, graph: Graph) => unknown} */
  function collapse({ code }, graph) {
    [chosen, recentre] = [code.functions[graph.function], true];
    return store.select(-1);
  }

  /** @param {Graph} graph */
  function layoutChoice(graph) {
    /** @param {{target: HTMLSelectElement}} event */
    const onchange = ({ target }) => {
      [layout, chosen] = [target.value, store.scene?.code.functions[graph.function] ?? ""];
      update();
    };
    const options = Object.entries(LAYOUTS).map(([value, title]) =>
      h("option", { value, selected: value === graph.layout }, title),
    );
    return h("select", { "aria-label": "Layout", "data-key": "layout", onchange }, ...options);
  }

  /** @param {Graph} graph */
  function insert(graph) {
    const svg = new DOMParser().parseFromString(graph.svg, "image/svg+xml").documentElement;
    // Graphviz makes tooltips of our ids, and several explorers may share one page.
    for (const title of svg.querySelectorAll("title")) title.remove();
    for (const part of svg.querySelectorAll("g[id]")) {
      const node = /^op(\d+)$/.exec(part.id);
      if (node) part.setAttribute("data-op", node[1]);
      else part.setAttribute("data-ends", part.id.replace("-", " "));
      part.removeAttribute("id");
    }
    for (const node of svg.querySelectorAll("g.node:not(.argument)")) {
      for (const [, part, colour] of node.classList.value.matchAll(/(fill|edge)-(\w+)/g))
        if (node instanceof SVGElement) node.style.setProperty(`--${part}`, `var(--irl-${colour})`);
    }
    picture.show(svg);
  }

  /** @type {(scene: Scene, graph: Graph, op: number, fresh: boolean) => void} */
  function highlight(scene, graph, op, fresh) {
    for (const node of picture.element.querySelectorAll("[data-op]")) {
      const index = Number(node.getAttribute("data-op"));
      node.classList.toggle("irl-selected", index === op);
      node.classList.toggle("irl-adjoint", scene.adjoints.has(index));
    }
    for (const edge of picture.element.querySelectorAll(".edge")) {
      edge.classList.toggle("irl-selected", edge.matches(`[data-ends~="op${op}"]`));
    }
    const part =
      picture.element.querySelector(".node.irl-selected") ??
      picture.element.querySelector(".node.irl-adjoint, .node.edge-red");
    if (fresh && graph.collapsed) picture.fit();
    else if (fresh || op !== revealed)
      picture.reveal(part, fresh, graph.layout === "sweeps" ? BOTH_SWEEPS : undefined);
    revealed = op;

    const options = Object.entries(scene.code.functions).map(([index, name]) =>
      h("option", { value: name, selected: Number(index) === graph.function }, `@${name}`),
    );
    /** @param {{target: HTMLSelectElement}} event */
    const onchange = ({ target }) => {
      chosen = target.value;
      store.select(-1);
    };
    fill(
      banner,
      options.length > 0 &&
        h("select", { "aria-label": "Function", "data-key": "function", onchange }, ...options),
      graph.hasSweeps && layoutChoice(graph),
      h(
        "span",
        { class: "counts" },
        graph.leftOut > 0 &&
          h("span", { class: "muted" }, `${plural(graph.leftOut, "more node")} further off`),
        graph.collapsed &&
          h(
            "span",
            { class: "muted" },
            `Collapsed: click a group to ${store.host.live ? "open it" : "see its code"}`,
          ),
        !store.host.live &&
          op > 0 &&
          op !== graph.function &&
          !picture.element.querySelector(".node.irl-selected") &&
          h("span", { class: "muted" }, "This page has no drawing of the selected op"),
        graph.leftOut > 0 &&
          store.host.live &&
          h(
            "button",
            { "data-key": "collapse", onclick: () => collapse(scene, graph) },
            "Collapse",
          ),
        graph.leftOut > 0 && h("span", { class: "legend-cut" }, "has more neighbours"),
        ...legend(store, scene, !store.host.live),
      ),
      iconButton("minus", "Zoom out (−)", () => picture.zoom(0.8)),
      iconButton("plus", "Zoom in (+)", () => picture.zoom(1.25)),
      iconButton("fit", "Fit (0)", () => picture.fit()),
      iconButton("save", "Download as SVG", () =>
        download(`${store.summary.stem}-${scene.entry.id}.svg`, graph.svg),
      ),
    );
  }

  async function update() {
    const { scene } = store;
    if (!scene || store.loading) return;
    const { code, entry } = scene;
    const op = scene.op > 0 ? code.owners[code.starts[scene.op]] : -1;
    const centre = op > 0 ? op : ([...scene.adjoints][0] ?? -1);
    const named = Number(
      Object.entries(code.functions).find(([, name]) => name === chosen)?.[0] ?? -1,
    );
    const root = centre > 0 ? functionOf(code, centre) : named;
    const toggled = [...store.toggled].sort();
    const input = toggled.length ? store.input : -1;
    const key = `${entry.id} ${store.summary.findings.length} ${input} ${layout} ${toggled}`;
    const fits = shown?.key === key && (root < 0 || root === shown.graph.function);
    if (
      shown &&
      fits &&
      !recentre &&
      (!store.host.live || centre < 0 || centre === root || shown.graph.ops.includes(centre))
    ) {
      asking?.stop.abort();
      return highlight(scene, shown.graph, op, false);
    }
    if (asking?.key === `${key} ${root} ${centre}` && !asking.stop.signal.aborted) return;
    asking?.stop.abort();
    const mine = (asking = { key: `${key} ${root} ${centre}`, stop: new AbortController() });
    recentre = false;
    element.ariaBusy = "true";
    fill(
      status,
      h("span", { class: "spinner" }),
      "Laying out the graph",
      h("button", { onclick: () => mine.stop.abort() }, "Cancel"),
    );
    let problem = "";
    try {
      const graph = await store.host.ask(
        ["graph", entry.id, root, centre, input, layout, ...toggled],
        mine.stop.signal,
      );
      if (asking !== mine) return;
      insert((shown = { key, graph }).graph);
      highlight(scene, graph, op, true);
    } catch (error) {
      if (asking !== mine) return;
      const stale = shown?.key !== key;
      if (stale) picture.show(h("div", {}));
      if (stale) shown = null;
      if (stale || !mine.stop.signal.aborted)
        problem = mine.stop.signal.aborted ? "The layout was cancelled." : messageOf(error);
    }
    asking = null;
    element.ariaBusy = "false";
    fill(
      status,
      problem,
      problem && store.host.live && h("button", { onclick: update }, "Try again"),
    );
  }

  const keys = {
    "+": () => picture.zoom(1.25),
    "=": () => picture.zoom(1.25),
    "-": () => picture.zoom(0.8),
    0: () => picture.fit(),
  };
  return { element, update, keys };
}
