/** Which page of a value holds a place. irlens/session/pages.py numbers them. */

import type { Page } from "../../answers.ts";

/** What is being looked at. `marked` is an element's index, or "bad" for the first NaN there. */
export type Place = {
  result: number;
  time: number;
  row: number;
  column: number;
  marked: number[] | "bad" | null;
};

/** An iteration that was not kept runs the stage again, and a drag passes hundreds. */
const DRAG_MS = 120;

/** Its rows and columns. */
export const sizeOf = (shape: number[]) => [
  shape.slice(0, -1).reduce((a, b) => a * b, 1),
  shape.at(-1) ?? 1,
];

/** An element's row and column. */
export const cellOf = (index: number[], shape: number[]) => [
  index.slice(0, -1).reduce((row, position, axis) => row * shape[axis] + position, 0),
  index.at(-1) ?? 0,
];

export const isInside = (index: number[], shape: number[]) =>
  index.length === shape.length && index.every((position, axis) => position < shape[axis]);

/** Also gives the nearest place that this value has, at the page's corner. */
export async function fetchPage(
  ask: (page: number) => Promise<Page>,
  wanted: Place,
  signal: AbortSignal,
): Promise<{ page: Page; place: Place }> {
  const { shape, side, count, kept } = await ask(0);
  const marked =
    Array.isArray(wanted.marked) && isInside(wanted.marked, shape) ? wanted.marked : null;
  const [down, across] = sizeOf(shape).map((size) => Math.max(1, Math.ceil(size / side)));
  const [top, left] = marked ? cellOf(marked, shape) : [wanted.row, wanted.column];
  const row = Math.min(Math.floor(top / side), down - 1);
  const column = Math.min(Math.floor(left / side), across - 1);
  const time = Math.min(wanted.time, count - 1);
  if (time >= kept) await new Promise((resolve) => setTimeout(resolve, DRAG_MS));
  signal.throwIfAborted();
  const page = await ask((time * down + row) * across + column);
  if (wanted.marked === "bad") return fetchPage(ask, { ...wanted, marked: page.bad }, signal);
  return { page, place: { ...wanted, time, marked, row: row * side, column: column * side } };
}
