/** The frame around a table widget. */

import { h } from "../common/dom.js";

/** @import { Child } from "../common/dom.js" */

/**
 * @param {HTMLElement} parent
 * @param {Child[]} header
 * @param {HTMLElement} table
 * @param {Child[]} footer
 */
export function tableFrame(parent, header, table, ...footer) {
  const root = h(
    "div",
    { tabindex: -1 },
    h(
      "div",
      { class: "sheet" },
      h("header", { class: "header" }, ...header),
      h("div", { class: "sheet-body" }, table),
      h("footer", {}, ...footer),
    ),
  );
  root.className = "irlens";
  parent.append(root);
  return () => root.remove();
}
