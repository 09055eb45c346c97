/** What the Cause and Repair views are made of. */

import { h } from "../../common/dom.js";

/** @import { Child } from "../../common/dom.js" */
/** @import { Painted } from "../types.js" */

const KINDS = /** @type {Record<string, string>} */ ({ "+": "added", "-": "removed" });

/** @param {Painted[]} lines */
export const listing = (lines) =>
  h(
    "pre",
    {},
    ...lines.map(([sign, pieces]) =>
      h(
        "div",
        { class: `row ${KINDS[sign] ?? ""}` },
        sign,
        ...pieces.map(([text, name]) => h("span", { class: name }, text)),
        "\n",
      ),
    ),
  );

/** @type {(title: string, buttons: Child[], ...children: Child[]) => HTMLElement} */
export const part = (title, buttons, ...children) =>
  h("section", {}, h("header", {}, h("h4", {}, title), ...buttons), ...children);

/** @type {(summary: string, ...children: Child[]) => HTMLElement} */
export const folded = (summary, ...children) =>
  h("details", {}, h("summary", {}, summary), ...children);
