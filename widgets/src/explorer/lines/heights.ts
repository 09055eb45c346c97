/** Where each row of a list starts. A wrapped row counts as one line until it has been drawn. */

/** In pixels, as `--irl-line` in lines.css. */
export const LINE = 18;

export class Heights {
  #heights;
  #tops;

  constructor(count: number) {
    this.#heights = new Float64Array(count).fill(LINE);
    this.#tops = new Float64Array(count + 1).map((_, index) => index * LINE);
  }

  get count() {
    return this.#heights.length;
  }

  /** For the row after the last, where that one ends. */
  top(index: number) {
    return this.#tops[Math.min(index, this.count)];
  }

  indexAt(y: number) {
    let [low, high] = [0, this.count - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.#tops[middle] <= y) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /** Says whether any of them is news. */
  measured(rows: [index: number, height: number][]) {
    if (rows.every(([index, height]) => this.#heights[index] === height)) return false;
    for (const [index, height] of rows) this.#heights[index] = height;
    this.#heights.forEach((height, index) => (this.#tops[index + 1] = this.#tops[index] + height));
    return true;
  }
}
