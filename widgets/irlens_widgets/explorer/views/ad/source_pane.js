/** The user's source files, one below the other, with how many ops each line has. */

import { fill, h, item, messageOf, plural } from "../../../common/dom.js";
import { short } from "../../panels/sections.js";
import { Rows } from "../../lines/rows.js";
import { compare, linesOf, opsOf } from "../../source_lines.js";

/** @import { Display } from "../../lines/display.js" */
/** @import { SourceLine } from "../../source_lines.js" */
/** @import { Scene, Store } from "../../store.js" */
/** @import { SourceFile } from "../../types.js" */

/**
 * A column of op counts.
 * @typedef {{scene: Scene, title: string, colour?: string, counts: (op: number) => boolean}} Tally
 */
/** @typedef {{kind: "file" | "gap" | "line", file: number, index: number}} Row */

/** @type {(file: SourceFile, place: number) => Row[]} */
function rowsOf({ numbers, note }, file) {
  /** @type {Row[]} */
  const rows = [{ kind: "file", file, index: -1 }];
  numbers.forEach((number, index) => {
    if (!note && numbers[index - 1] < number - 1) rows.push({ kind: "gap", file, index });
    rows.push({ kind: "line", file, index });
  });
  return rows;
}

/** @type {(file: SourceFile, index: number) => HTMLElement} */
function coloured({ lines, runs }, index) {
  const line = lines[index];
  const indent = line.length - line.trimStart().length;
  let end = 0;
  const tokens = item(runs, index).map(([length, name]) =>
    h("span", { class: name }, line.slice(Math.max(end, indent), (end += length))),
  );
  const margin = h("span", { class: "indent" }, line.slice(0, indent));
  return h("span", { class: "text" }, margin, ...tokens, line.slice(Math.max(end, indent)));
}

/** @type {(scene: Scene, at: SourceLine) => HTMLElement} stands in for a text that is not known */
function opNames({ code }, at) {
  const names = new Set(opsOf(code, at).map((op) => short(item(code.names, op))));
  names.delete("constant");
  const first = [...names].slice(0, 3).join(", ");
  return h("span", { class: "text stand-in" }, first, names.size > 3 && "…");
}

/**
 * @param {Store} store
 * @param {Display} display
 */
export function sourcePane(store, display) {
  const rows = new Rows();
  const caption = h("div", { class: "pane-caption" });
  const element = h("section", { class: "pane source-pane", "aria-label": "Source files" });
  element.append(caption, rows.element);
  let turn = 0;
  /** @type {unknown} */
  let revealed = null;

  /** @type {(file: SourceFile, place: number) => HTMLElement} */
  const heading = ({ label, path, note, canRead }, place) =>
    h(
      "div",
      { class: "file" },
      h("b", { title: path }, label),
      note && h("span", { class: "muted" }, note),
      canRead &&
        h("button", { title: path, onclick: () => store.readSource(place) }, "Read the file"),
    );

  /** @type {(file: SourceFile, row: Row, tallies: Tally[], lit: SourceLine[]) => HTMLElement} */
  function lineRow(file, row, tallies, lit) {
    const at = { file: row.file, line: file.numbers[row.index] };
    const depth = lit.findIndex((line) => !compare(line, at));
    const cells = tallies.map(({ scene, title, colour, counts }) => {
      const { length } = opsOf(scene.code, at).filter(counts);
      const about = `${title}: ${plural(length, "op")}`;
      const cell = h("span", { class: "count", title: about }, length ? String(length) : "");
      if (colour) cell.style.color = `var(--irl-${colour})`;
      return cell;
    });
    const hasOps = cells.some((cell) => cell.textContent);
    const look = depth < 0 ? "" : depth ? "caller" : "selected";
    const onclick = () => getSelection()?.isCollapsed && store.selectLine(at);
    return h(
      "div",
      {
        class: `line ${look} ${hasOps ? "" : "opless"} ${display.wrapsSource ? "" : "cut"}`,
        title: file.lines[row.index].trim().slice(0, 400),
        "data-line": at.line,
        "aria-current": !depth,
        onclick,
      },
      h("span", { class: "lineno" }, String(at.line)),
      h("span", { class: "sign", title: depth > 0 && "Calls what is selected" }, depth > 0 && "↳"),
      h(
        "span",
        { class: "clip" },
        file.lines[row.index] ? coloured(file, row.index) : opNames(tallies[0].scene, at),
      ),
      ...cells,
    );
  }

  /** The selected line or, for an op, its line and those of its callers. */
  async function litLines() {
    const { anchor, sourceLine } = store;
    if (!anchor) return sourceLine ? [sourceLine] : [];
    if (anchor.argument !== undefined) return [];
    return linesOf(await store.host.ask(["code", anchor.stage]), anchor.op);
  }

  /** @type {(files: SourceFile[], lit: SourceLine[], tallies: Tally[]) => void} */
  function draw(files, lit, tallies) {
    const list = files.flatMap(rowsOf);
    /** @param {number} index */
    const row = (index) => {
      const { kind, file } = list[index];
      if (kind === "file") return heading(files[file], file);
      if (kind === "gap") return h("div", { class: "gap" }, "⋯");
      return lineRow(files[file], list[index], tallies, lit);
    };
    /** @param {number} at */
    const textOf = (at) => {
      const { kind, file, index } = list[at];
      return kind === "line" ? [files[file].lines[index]] : [];
    };
    const texts = { subject: `source ${list.length}`, linesOf: textOf };
    rows.set(list.length, 0, row, { wraps: true, texts });
    if (!files.length) say("No op has a source location, so there is no source to show.");
    if (revealed === store.picked) return;
    revealed = store.picked;
    const isLit = (/** @type {Row} */ { kind, file, index }) =>
      kind === "line" && !compare(lit[0], { file, line: files[file].numbers[index] });
    if (lit.length) rows.reveal(list.findIndex(isLit));
  }

  /** @param {string} words */
  const say = (words) => rows.set(1, 0, () => h("div", { class: "file" }, words), { wraps: true });

  /** @param {Tally[]} tallies */
  async function update(tallies) {
    const mine = ++turn;
    const titles = tallies.map(({ title, colour }) => {
      const cell = h("span", { class: "count" }, title);
      if (colour) cell.style.color = `var(--irl-${colour})`;
      return cell;
    });
    fill(caption, h("b", {}, "Source"), h("span", { class: "tools" }, ...titles));
    try {
      const [files, lit] = await Promise.all([store.sourceFiles(), litLines()]);
      if (mine === turn) draw(files, lit, tallies);
    } catch (error) {
      if (mine === turn) say(`Could not show the source: ${messageOf(error)}`);
    }
  }

  return { element, update };
}
