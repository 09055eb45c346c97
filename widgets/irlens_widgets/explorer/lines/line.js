/** One line of IR, coloured and clickable, as the code view, the diff and the inspector show it. */

import { h, item } from "../../common/dom.js";
import { declaredOn } from "../arguments.js";
import { inColour } from "../legend.js";

/** @import { Scene, Store } from "../store.js" */
/** @import { Code, Marks, Span } from "../types.js" */

/** The signature of a model's function has thousands of tokens, which would slow every step. */
const MOST_COLOURED = 400;

/**
 * The value that a name on a line stands for, or -1.
 * @param {Code} code
 * @param {number} line
 * @param {string} name
 */
function valueNamed(code, line, name) {
  const op = code.owners[line];
  const values = op < 0 ? [] : [...code.operands[op], ...code.results[op]];
  return values.find((value) => code.values.names[value] === name) ?? declaredOn(code, line, name);
}

/**
 * Where a search finds its query in a line.
 * @param {string} text
 * @param {string} query
 */
export function matches(text, query) {
  /** @type {Span[]} */
  const spans = [];
  const [haystack, needle] = [text.toLowerCase(), query.toLowerCase()];
  for (
    let at = needle ? haystack.indexOf(needle) : -1;
    at >= 0;
    at = haystack.indexOf(needle, at + needle.length)
  ) {
    spans.push([at, at + needle.length]);
  }
  return spans;
}

/**
 * @param {Pick<Scene, "code" | "op" | "argument">} scene
 * @param {number} line
 * @param {[Span[], string][]} layers  stretches to mark, each with its class
 */
export function lineText({ code, op, argument }, line, layers = []) {
  const echoed = argument.length || op <= 0 ? argument : code.results[op];
  const [text, owner] = [code.lines[line], code.owners[line]];
  const cuts = layers.flatMap(([spans]) => spans.flat()).sort((a, b) => a - b);
  const element = h("span", { class: "text" });
  let start = 0;
  for (const run of item(code.runs, line)) {
    if (start === text.length) break;
    const [length, name] = start < MOST_COLOURED ? run : [text.length - start, ""];
    const end = start + length;
    const token = h("span", { class: name });
    const value = name === "value" ? valueNamed(code, line, text.slice(start, end)) : -1;
    if (value >= 0) {
      token.title = [item(code.values.types, value), code.values.labels[value]]
        .filter(Boolean)
        .join("  ");
      if (!code.results[owner].includes(value)) token.dataset.definer = String(value);
      if (echoed.includes(value)) token.classList.add("irl-echo");
    }
    for (const cut of [...cuts.filter((at) => at > start && at < end), end]) {
      const over = layers.filter(([spans]) =>
        spans.some(([from, to]) => from <= start && start < to),
      );
      const piece = text.slice(start, cut);
      token.append(
        over.length ? h("mark", { class: over.map(([, kind]) => kind).join(" ") }, piece) : piece,
      );
      start = cut;
    }
    element.append(token);
  }
  return element;
}

/** @type {(marks: Marks, part: 1 | 3) => number} the longest sign, or text */
const longest = ({ pool }, part) =>
  pool.reduce((most, mark) => Math.max(most, mark?.[part].length ?? 0), 0);

/** @typedef {{name: string, width: number, hasStripe: boolean}} Margin  an overlay's column */

/** @type {(marked: Scene["marked"]) => Margin[]} */
export const marginsOf = (marked) =>
  marked.map(({ overlay, marks }) => ({
    name: overlay.name,
    width: longest(marks, 1),
    hasStripe: overlay.paints === "edge",
  }));

/** @param {Scene} scene  how many characters its overlays add to a line, at most */
export const overlayColumns = ({ marked }) =>
  marked.reduce((sum, { marks }) => sum + longest(marks, 1) + longest(marks, 3) + 2, 0);

/**
 * A line with its number and its marks. A click selects its op or, on a value, the op that
 * computes it or the argument that it is.
 * @param {Store} store
 * @param {Scene} scene
 * @param {number} line
 * @param {{margins: Margin[], kind?: string, sign?: string, spans?: Span[]}} look
 */
export function lineRow(store, scene, line, { margins, kind = "", sign = "", spans = [] }) {
  const { code } = scene;
  const op = code.owners[line];
  const isFirst = code.starts[op] === line;
  const text = lineText(scene, line, [
    [spans, "token"],
    [matches(code.lines[line], store.query), "found"],
  ]);
  const signs = margins.map(({ name, width, hasStripe }) => {
    const marks = scene.marked.find(({ overlay }) => overlay.name === name)?.marks;
    const mark = marks && op >= 0 ? item(marks, op) : null;
    if (isFirst && mark?.[3]) text.append(inColour(mark, "annotation", mark[3]));
    const look = hasStripe ? "margin stripe" : "margin";
    const cell = mark ? inColour(mark, look, isFirst && mark[1]) : h("span", { class: "margin" });
    cell.style.setProperty("--irl-width", `${width}ch`);
    return width > 0 && cell;
  });
  const selected = scene.op > 0 && op === code.owners[code.starts[scene.op]];
  const [lit, belongs] = [scene.adjoints.has(op), scene.primals.has(op)];
  /** @param {MouseEvent} event */
  function onclick(event) {
    if (!getSelection()?.isCollapsed) return; // The user is picking text to copy.
    const use = event.target instanceof Element && event.target.closest("[data-definer]");
    if (!(use instanceof HTMLElement)) return store.select(op, scene.entry.id);
    store.trail.push({ stage: scene.entry.base, op });
    return store.selectValue(Number(use.dataset.definer), scene);
  }
  const classes = ["line", kind, selected ? "selected" : "", lit ? "adjoint" : ""];
  if (belongs) classes.push("primal");
  const fading = scene.marked.filter(({ overlay }) => overlay.paints === "dim");
  if (op > 0 && fading.some(({ marks }) => item(marks, op))) classes.push("dim");
  return h(
    "div",
    { class: classes.join(" "), "data-op": op, "aria-current": selected, onclick },
    h("span", { class: "lineno" }, String(line + 1)),
    h(
      "span",
      { class: "sign" },
      sign,
      lit && h("b", { title: "Differentiates what is selected" }, "∂"),
      belongs && h("b", { title: "Computes what is selected" }, "•"),
    ),
    ...signs,
    h("span", { class: "clip" }, text),
  );
}

/** @type {WeakMap<Code, number>} */
const widths = new WeakMap();

/** @param {Code} code  the length of its longest line */
export function columns(code) {
  if (!widths.has(code))
    widths.set(
      code,
      code.lines.reduce((most, line) => Math.max(most, line.length), 0),
    );
  return widths.get(code) ?? 0;
}
