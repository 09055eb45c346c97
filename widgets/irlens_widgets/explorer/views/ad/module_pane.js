/** One of the AD view's two modules: short lines, with unused functions folded away. */

import { fill, h, plural } from "../../../common/dom.js";
import { leftovers } from "../../leftovers.js";
import { columns, lineRow, marginsOf, overlayColumns } from "../../lines/line.js";
import { Rows } from "../../lines/rows.js";
import { litOps, phaseOf } from "../../scene.js";

/** @import { Display } from "../../lines/display.js" */
/** @import { Scene, Store } from "../../store.js" */

const DIALECT = "stablehlo.";
/** The indentation of the ops of a function. */
const INDENT = 4;

/** @type {(text: Node | null | undefined, length: number) => void} */
function hideStart(text, length) {
  if (!(text instanceof Text) || !length) return;
  if (length < text.length) text.splitText(length);
  const cover = h("span", { class: "unshown" });
  text.replaceWith(cover);
  cover.append(text);
}

/** @param {HTMLElement} row  loses what nearly every line starts with */
function shorten(row) {
  const [first, name] = [".irl-text > span", ".irl-op"].map(
    (s) => row.querySelector(s)?.firstChild,
  );
  hideStart(first, Math.min(INDENT, first?.textContent?.match(/^ */)?.[0].length ?? 0));
  if (name?.textContent?.startsWith(DIALECT)) hideStart(name, DIALECT.length);
  return row;
}

/**
 * @param {Store} store
 * @param {Display} display
 * @param {string} title
 */
export function modulePane(store, display, title) {
  const rows = new Rows();
  const caption = h("div", { class: "pane-caption" });
  const [above, below] = [
    h("button", { class: "beyond above" }),
    h("button", { class: "beyond below" }),
  ];
  const element = h("section", { class: "pane", "aria-label": title });
  element.append(caption, rows.element, above, below);
  /** @type {Set<string>} */
  const unfolded = new Set();
  /** @type {unknown[]} */
  let revealed = [];
  /** @type {number[]} the rows of the ops that are lit */
  let lit = [];

  /** A line's adjoints are far from its primal ops, so say how many are out of sight. */
  function pointBeyond() {
    const [first, last] = rows.inSight();
    const [earlier, later] = [lit.filter((row) => row < first), lit.filter((row) => row > last)];
    /** @type {(button: HTMLElement, arrow: string, beyond: number[]) => void} */
    const point = (button, arrow, beyond) => {
      if (!beyond.length && button === document.activeElement)
        /** @type {HTMLElement | null} */ (element.closest("[tabindex]"))?.focus({
          preventScroll: true,
        });
      button.hidden = !beyond.length;
      button.textContent = `${arrow} ${plural(beyond.length, "more op")}`;
      button.onclick = () => rows.reveal(beyond[0]);
    };
    point(above, "↑", earlier.reverse());
    point(below, "↓", later);
  }
  rows.element.addEventListener("scroll", pointBeyond);
  new ResizeObserver(pointBeyond).observe(rows.element);

  /** @param {Scene} scene  its lines, with a folded function as the negative of its op */
  function listOf({ code, entry, op }) {
    const unused = leftovers(code);
    const start = Math.max(0, code.starts[0]);
    return code.owners.flatMap((owner, line) => {
      const home = unused[owner];
      if (line < start && !store.query) return [];
      if (!home || home === unused[op] || unfolded.has(`${entry.base} ${home}`)) return [line];
      return line === code.starts[home] ? [-home] : [];
    });
  }

  /** @param {Scene} scene */
  function update(scene) {
    const { code, entry } = scene;
    const [list, margins] = [listOf(scene), marginsOf(scene.marked)];
    const isCurrent = entry.id === store.scene?.entry.id;
    caption.ariaCurrent = String(isCurrent);
    fill(caption, h("b", {}, title), h("span", { class: "muted" }, `${entry.id} ${entry.name}`));

    /** @param {number} index */
    function draw(index) {
      const line = list[index];
      if (line < 0) {
        const onclick = () => unfolded.add(`${entry.base} ${-line}`) && update(scene);
        const properties = {
          class: "fold",
          role: "button",
          title: "Nothing calls it now",
          onclick,
        };
        return h("div", properties, `⋯ @${code.functions[-line]}, as it was before AD`);
      }
      const row = lineRow(store, scene, line, { margins });
      row.title = code.lines[line].trim().slice(0, 400);
      // The stage on show is the one that the inspector and the arrow keys are about.
      row.addEventListener(
        "click",
        () => getSelection()?.isCollapsed && (store.stage = entry.id),
        true,
      );
      return shorten(display.trim(row, code.lines[line]));
    }
    const linesOf = (/** @type {number} */ at) => (list[at] < 0 ? [] : [code.lines[list[at]]]);
    rows.set(list.length, columns(code) + overlayColumns(scene), draw, {
      wraps: display.wraps,
      texts: { subject: `${entry.base} ${list.length}`, linesOf },
    });

    const starts = new Set([scene.op, ...litOps(scene)].map((op) => op > 0 && code.starts[op]));
    lit = list.flatMap((line, row) => (starts.has(line) ? [row] : []));
    const sought = isCurrent && store.line >= 0 ? store.line : -1;
    const key = [entry.base, store.picked, sought];
    if (key.some((part, index) => part !== revealed[index])) reveal(scene, list, sought);
    revealed = key;
    pointBeyond();
  }

  /** @type {(scene: Scene, list: number[], sought: number) => void} */
  function reveal({ code, entry, op, adjoints }, list, sought) {
    const rowOf = (/** @type {number} */ op) => list.indexOf(code.starts[op]);
    if (sought >= 0) return rows.revealPart(list.indexOf(sought), "mark.irl-found");
    // What the user has just clicked must stay under the mouse.
    if (store.anchor?.stage === entry.base) return rows.reveal(rowOf(op));
    if (!store.picked && revealed[0] !== entry.base) {
      // The derivative comes last in its module, and is what there is to see.
      const first = code.roles?.phases.at.findIndex((_, op) => phaseOf(code, op)) ?? -1;
      return rows.scrollTo(first < 0 ? 0 : rowOf(code.parents[first]));
    }
    if (lit.length) {
      const [adjoint] = adjoints;
      return rows.revealStretch(lit[0], lit[lit.length - 1], adjoint ? rowOf(adjoint) : lit[0]);
    }
  }

  return { element, update, markAll: () => rows.markAll() };
}
