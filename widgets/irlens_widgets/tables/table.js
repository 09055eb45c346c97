/** The frame around a table widget. */

import { h } from "../shared/dom.js";

/** @import { Child } from "../shared/dom.js" */

/**
 * @param {HTMLElement} parent
 * @param {Child[]} header
 * @param {HTMLElement} table
 * @param {Child[]} footer
 */
export function tableFrame(parent, header, table, ...footer) {
  const root = h(
    "div",
    { tabindex: -1, "data-lm-suppress-shortcuts": "true" },
    h(
      "div",
      { class: "sheet" },
      h("header", { class: "header" }, ...header),
      h("div", { class: "sheet-body" }, table),
      h("footer", {}, ...footer),
    ),
  );
  root.className = "irlens";
  root.addEventListener("keydown", ({ key }) => {
    const cell = parent.closest(".jp-Cell");
    if (key === "Escape" && cell instanceof HTMLElement) cell.focus();
  });
  parent.append(root);
  return () => root.remove();
}
