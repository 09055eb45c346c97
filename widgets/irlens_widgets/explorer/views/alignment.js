/** Which rows of a diff are on show, and where its changes and a search's matches are. */

import { item } from "../../common/dom.js";

/** @import { Scene } from "../store.js" */
/** @import { Diff } from "../types.js" */
/** @typedef {0 | 1} Side  the left one is 0 */
/** @typedef {{row: number, side: Side}} Place */
/** @typedef {{row: number, side?: Side, folded?: number}} Item */
/** @typedef {{diff: Diff, scenes: [Scene, Scene], key: string}} Shown */

export const CONTEXT = 3;

/** @type {(diff: Diff, side: Side) => number[]} by row, that side's line or -1 */
export const linesOn = (diff, side) => (side ? diff.right : diff.left);

/** @type {(diff: Diff, row: number) => boolean} */
const differs = (diff, row) => row >= 0 && item(diff.kinds, row) !== "same";

/** @type {(at: Shown, row: number, side: Side) => string | undefined} */
export const textAt = ({ diff, scenes }, row, side) =>
  scenes[side].code.lines[linesOn(diff, side)[row]];

/** @param {Diff} diff  the first row of each run of changed rows */
export const changes = (diff) =>
  diff.left.map((_, row) => row).filter((row) => differs(diff, row) && !differs(diff, row - 1));

/**
 * The lines that hold a text. An unchanged line counts once, though it is on both sides.
 * @param {Shown} at
 * @param {string} query  in lower case
 * @param {boolean} split
 * @returns {Place[]}
 */
export function placesOf(at, query, split) {
  return at.diff.left.flatMap((_, row) => {
    const sides = /** @type {Side[]} */ ([0, 1]).filter((side) =>
      textAt(at, row, side)?.toLowerCase().includes(query),
    );
    const countsLeft = differs(at.diff, row) || (split && sides.length === 1);
    return sides.filter((side) => side || countsLeft).map((side) => ({ row, side }));
  });
}

/**
 * @param {Diff} diff
 * @param {Set<number>} wanted  rows to show although they are the same on both sides
 * @param {Set<number>} unfolded
 * @param {boolean} split
 */
export function arrange(diff, wanted, unfolded, split) {
  const count = diff.left.length;
  const visible = new Uint8Array(count);
  for (let row = 0; row < count; row++) {
    if (unfolded.has(row)) visible[row] = 1;
    if (wanted.has(row) || differs(diff, row)) {
      visible.fill(1, Math.max(0, row - CONTEXT), row + CONTEXT + 1);
    }
  }
  /** @type {Item[]} */
  const items = [];
  for (let row = 0; row < count; row++) {
    const next = visible[row] ? row : visible.indexOf(1, row);
    const folded = (next < 0 ? count : next) - row;
    if (folded > 2) {
      items.push({ row, folded });
      row += folded - 1;
    } else if (split) items.push({ row });
    else {
      if (diff.left[row] >= 0 && differs(diff, row)) items.push({ row, side: 0 });
      if (diff.right[row] >= 0) items.push({ row, side: 1 });
    }
  }
  return items;
}
