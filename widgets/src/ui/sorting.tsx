/** Sorting a table by its headings. */

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";

/** A second click on a heading turns the order round. Rows without a value come last in both. */
export function useSorting<Row>(valueOf: (row: Row, column: string) => string | number | null) {
  const [order, setOrder] = useState<[string, number]>(["", 1]);
  const [by, direction] = order;

  function compare(a: Row, b: Row) {
    const [x, y] = [valueOf(a, by), valueOf(b, by)];
    if (x === null || y === null) return Number(x === null) - Number(y === null);
    if (typeof x === "number") return direction * (x - Number(y));
    return direction * x.localeCompare(`${y}`, "en", { numeric: true });
  }

  /** `first` is the direction of a first click. */
  const button = (column: string, label: string, first = 1) => (
    <button
      title="Sort by this"
      onClick={() => setOrder([column, by === column ? -direction : first])}
    >
      {label}
      {by === column && (direction > 0 ? " ↑" : " ↓")}
    </button>
  );

  const heading = (column: string, label: string, look = "", more?: ComponentChildren) => (
    <th
      scope="col"
      class={look}
      aria-sort={by !== column ? undefined : direction > 0 ? "ascending" : "descending"}
    >
      {button(column, label)}
      {more}
    </th>
  );
  return { order, button, heading, sorted: (rows: Row[]) => (by ? rows.toSorted(compare) : rows) };
}
