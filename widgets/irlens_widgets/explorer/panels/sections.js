/** The pieces that the inspector is built of. */

import { h, item } from "../../common/dom.js";

/** @import { Child } from "../../common/dom.js" */
/** @import { Store } from "../store.js" */
/** @import { Code } from "../types.js" */

const FIRST_ROWS = 12;
const MORE_ROWS = 500;

/** @param {string} text */
export const short = (text) => text.replace(/^tensor<(.*)>$/, "$1").replaceAll("stablehlo.", "");

/** @type {(title: string, ...children: Child[]) => Child} */
export const section = (title, ...children) =>
  children.some(Boolean) && h("section", { "aria-label": title }, h("h4", {}, title), ...children);

/** @type {(onclick: () => unknown, name: string, note: string, key: string) => HTMLElement} */
export const link = (onclick, name, note, key) =>
  h(
    "button",
    { class: "link", title: `${name} ${note}`, "data-key": key, onclick },
    h("code", {}, name),
    h("span", { class: "muted" }, note),
  );

/**
 * The first rows of a list, and a button for the rest.
 * @template T
 * @param {T[]} items
 * @param {(item: T, index: number) => HTMLElement} row
 * @returns {HTMLElement[]}
 */
export function firstRows(items, row, start = 0, end = FIRST_ROWS) {
  const rows = items.slice(start, end).map((one, index) => row(one, start + index));
  const left = items.length - end;
  if (left <= 0) return rows;
  /** @type {() => void} */
  const onclick = () => more.replaceWith(...firstRows(items, row, end, end + MORE_ROWS));
  const label = left > MORE_ROWS ? `Show ${MORE_ROWS} of ${left} more` : `Show ${left} more`;
  const more = h("button", { class: "link rest", onclick }, label);
  return [...rows, more];
}

/** @type {(store: Store, code: Code, ops: number[]) => HTMLElement[]} */
export const opLinks = (store, code, ops) =>
  firstRows(ops, (op) => {
    const result = code.values.names[code.results[op][0]]?.split("#")[0];
    const name = result || `line ${code.starts[op] + 1}`;
    return link(() => store.jump(op), name, short(item(code.names, op)), `op${op}`);
  });

/** @type {(store: Store, code: Code, value: number, key: string) => HTMLElement} */
export function valueLink(store, code, value, key) {
  const { ops, names, labels, types } = code.values;
  const isResult = code.results[ops[value]].includes(value);
  const note = labels[value] ?? short(isResult ? item(code.names, ops[value]) : item(types, value));
  return link(() => store.jumpToValue(value), names[value] || "unnamed", note, key);
}

/** @param {Store} store */
export const clearButton = (store) =>
  h(
    "button",
    { class: "clear", title: "Clear the selection (Esc)", onclick: () => store.clear() },
    "Clear",
  );
