/** Sort a table by a click on a heading; a second click turns the order round. */

import { h } from "../common/dom.js";

/** @import { Child } from "../common/dom.js" */

export class Sorting {
  /** Empty while the rows are in their own order. */
  column = "";
  direction = 1;

  /** @param {() => void} onchange */
  constructor(onchange) {
    this.onchange = onchange;
  }

  /** @type {(column: string, label: string, kind: string, ...more: Child[]) => HTMLElement} */
  heading(column, label, kind, ...more) {
    const sorted = this.column === column;
    const onclick = () => {
      this.direction = sorted ? -this.direction : 1;
      this.column = column;
      this.onchange();
    };
    const [order, arrow] = this.direction > 0 ? ["ascending", " ↑"] : ["descending", " ↓"];
    const properties = { class: kind, title: "Sort by this", "data-key": column, onclick };
    return h(
      "th",
      { scope: "col", "aria-sort": sorted ? order : null },
      h("button", properties, label, sorted && arrow),
      ...more,
    );
  }

  /**
   * Rows without a value come last in both directions.
   * @template Row
   * @param {Row[]} rows
   * @param {(row: Row, column: string) => string | number | null} valueOf
   */
  sorted(rows, valueOf) {
    if (!this.column) return rows;
    return [...rows].sort((a, b) => {
      const [x, y] = [valueOf(a, this.column), valueOf(b, this.column)];
      if (x === null || y === null) return Number(x === null) - Number(y === null);
      return this.direction * (typeof x === "string" ? x.localeCompare(`${y}`) : x - Number(y));
    });
  }
}
