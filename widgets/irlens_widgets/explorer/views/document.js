/** Draws any Document: the Cause, Repair and Releases views, and what is below a finding. */

import { download, h, icon } from "../../common/dom.js";
import { copyButton } from "../panels/export.js";

/** @import { Child } from "../../common/dom.js" */
/** @import { Store } from "../store.js" */
/** @import { Block, Painted, Section } from "../types.js" */

const KINDS = /** @type {Record<string, string>} */ ({ "+": "added", "-": "removed" });

/** @param {Painted[]} lines */
const listing = (lines) =>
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

/** @type {(label: string, words: string, tone?: string) => HTMLElement} */
const sentence = (label, words, tone = "") =>
  h("p", { class: tone }, label && h("span", { class: "muted" }, `${label}: `), words);

/** @param {[label: string, words: string][]} lines */
export const below = (lines) =>
  h("div", { class: "below" }, ...lines.map(([label, words]) => sentence(label, words)));

/** @type {(store: Store, section: Section) => Child[]} */
export function contents(store, { title, tone, copies, download: file, blocks }) {
  const buttons = [
    ...Object.entries(copies).map(([label, text]) => copyButton(store, label, () => text)),
    file && h("button", { onclick: () => download(...file) }, "Download"),
  ];
  const sign = tone === "good" ? "check" : tone === "error" || tone === "warning" ? tone : null;
  const heading = h("h4", { class: sign ? `outcome ${tone}` : "" }, sign && icon(sign), title);
  return [
    title && h("header", {}, heading, ...buttons),
    ...blocks.flatMap((block) => drawn(store, block)),
  ];
}

/** @type {(store: Store, block: Block) => Child[]} */
function drawn(store, block) {
  switch (block.type) {
    case "section": {
      if (block.shown === "always") return [h("section", {}, ...contents(store, block))];
      const inside = contents(store, { ...block, title: "" });
      return [h("details", {}, h("summary", {}, block.title), ...inside)];
    }
    case "sentence":
      return [sentence(block.label, block.words, block.tone)];
    case "items":
      return block.items.map((words) => sentence("", words));
    case "code":
      return [
        listing(block.lines),
        block.more > 0 && sentence("", `${block.more} more lines`, "muted"),
      ];
    case "table": {
      /** @type {(tag: "th" | "td", cells: string[]) => HTMLElement} */
      const row = (tag, cells) => h("tr", {}, ...cells.map((cell) => h(tag, {}, cell)));
      return [
        h("table", {}, row("th", block.headings), ...block.rows.map((one) => row("td", one))),
      ];
    }
    case "picture":
      return [Object.assign(h("div", {}), { innerHTML: block.svg })];
    case "finding":
      return [
        h("p", {}, h("span", { class: block.severity }, block.kind), ` ${block.message}`),
        below(block.below),
      ];
  }
}
