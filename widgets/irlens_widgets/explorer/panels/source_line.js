/** The inspector's page about a line of the user's source. */

import { fill, h, messageOf, plural } from "../../common/dom.js";
import { litOps } from "../scene.js";
import { clearButton, opLinks, section } from "./sections.js";

/** @import { SourceLine } from "../source_lines.js" */
/** @import { Scene, Store } from "../store.js" */

/** @type {(element: HTMLElement, store: Store, scene: Scene, at: SourceLine) => Promise<void>} */
export async function showLine(element, store, scene, at) {
  const { code, entry, adjoints, primals } = scene;
  const ops = litOps(scene);
  const links = (/** @type {Set<number>} */ kind) =>
    opLinks(
      store,
      code,
      ops.filter((op) => kind.has(op)),
    );
  const isForward = code.roles?.phases.pool.includes("tangent");
  try {
    const file = (await store.sourceFiles())[at.file];
    if (store.scene !== scene) return;
    const text = file.lines[file.numbers.indexOf(at.line)]?.trim();
    fill(
      element,
      h(
        "div",
        { class: "heading" },
        h("h3", { title: file.path }, `${file.label}:${at.line}`),
        clearButton(store),
        h("span", { class: "signature" }, `${plural(ops.length, "op")} in stage ${entry.id}`),
      ),
      section("Source", text && h("div", { class: "source" }, h("code", {}, text))),
      section(code.roles ? "Primal ops" : "Ops", ...links(primals)),
      section(isForward ? "Tangent ops" : "Adjoint ops", ...links(adjoints)),
    );
  } catch (error) {
    if (store.scene === scene) fill(element, h("p", { class: "error" }, messageOf(error)));
  }
}
