/** Which rows of a diff are on show, and where its changes and a search's matches are. */

import type { Diff } from "../../answers.ts";
import { item } from "../../ui/words.ts";

/** The left one is 0. */
export type Side = 0 | 1;
export type Place = { row: number; side: Side };
/** Both sides of a row, one side of it, or `folded` rows from it on. */
export type Item = { row: number; side?: Side; folded?: number };

export const CONTEXT = 3;
export const SIDES: Side[] = [0, 1];

/** By row, that side's line or -1. */
export const linesOn = (diff: Diff, side: Side) => (side ? diff.right : diff.left);

const differs = (diff: Diff, row: number) => row >= 0 && item(diff.kinds, row) !== "same";

/** The first row of each run of changed rows. */
export const changes = (diff: Diff) =>
  diff.left.map((_, row) => row).filter((row) => differs(diff, row) && !differs(diff, row - 1));

/** The lines that pass a test. An unchanged line counts once, though it is on both sides. */
export function placesOf(diff: Diff, test: (place: Place) => boolean, isSplit: boolean): Place[] {
  return diff.left.flatMap((_, row) => {
    const sides = SIDES.filter((side) => test({ row, side }));
    const countsLeft = differs(diff, row) || (isSplit && sides.length === 1);
    return sides.filter((side) => side || countsLeft).map((side) => ({ row, side }));
  });
}

/** `wanted` rows show with their neighbours, although they are the same on both sides. */
export function arrange(diff: Diff, wanted: Set<number>, unfolded: Set<number>, isSplit: boolean) {
  const count = diff.left.length;
  const visible = new Uint8Array(count);
  for (let row = 0; row < count; row++) {
    if (unfolded.has(row)) visible[row] = 1;
    if (wanted.has(row) || differs(diff, row))
      visible.fill(1, Math.max(0, row - CONTEXT), row + CONTEXT + 1);
  }
  const items: Item[] = [];
  for (let row = 0; row < count; row++) {
    const next = visible[row] ? row : visible.indexOf(1, row);
    const folded = (next < 0 ? count : next) - row;
    if (folded > 2) {
      items.push({ row, folded });
      row += folded - 1;
    } else if (isSplit) items.push({ row });
    else {
      if (diff.left[row] >= 0 && differs(diff, row)) items.push({ row, side: 0 });
      if (diff.right[row] >= 0) items.push({ row, side: 1 });
    }
  }
  return items;
}
