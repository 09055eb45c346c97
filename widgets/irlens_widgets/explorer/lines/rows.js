/** A list of rows, of which only those in sight, and the ends of marked text, are in the DOM. */

import { h } from "../../common/dom.js";
import { MarkedText } from "./copying.js";

/** @import { Texts } from "./copying.js" */

const HEIGHT = 20;
const SPARE = 12;

export class Rows {
  #layer = h("div", { class: "layer" });
  #spacer = h("div", { class: "spacer" }, this.#layer);
  element = h("div", { class: "rows" }, this.#spacer);
  #marked = new MarkedText(this.element, this.#layer);
  /** @type {Map<number, HTMLElement>} */
  #drawn = new Map();
  /** A wrapped row counts as one line until it has been drawn. */
  #heights = new Float64Array(0);
  /** Where each row starts, and then where the last one ends. */
  #tops = new Float64Array(1);
  #wraps = false;
  #wanted = -1;
  /** @type {(index: number) => HTMLElement} */
  #row = () => h("div", {});

  constructor() {
    this.element.addEventListener("scroll", () => this.#draw());
    // A cell that is off screen has no height until it is scrolled to.
    new ResizeObserver(() => requestAnimationFrame(() => this.reveal(this.#wanted))).observe(
      this.element,
    );
  }

  /**
   * @param {number} count
   * @param {number} columns  the longest row, in characters
   * @param {(index: number) => HTMLElement} row
   * @param {{panes?: number, wraps?: boolean, texts?: Texts}} options  `panes` is how many texts
   *   share the width; they scroll sideways together
   */
  set(count, columns, row, { panes = 1, wraps = false, texts } = {}) {
    const place = this.#place();
    const ends = this.#marked.replaceTexts(texts);
    if (count !== this.#heights.length || wraps !== this.#wraps) {
      this.#heights = new Float64Array(count).fill(HEIGHT);
      this.#addUp();
      if (wraps || this.#wraps) this.#returnTo(place);
    }
    [this.#row, this.#wraps] = [row, wraps];
    this.element.classList.toggle("irl-wraps", wraps);
    this.#spacer.style.width = wraps ? "" : `calc(${columns + 16}ch + ${100 - 100 / panes}%)`;
    for (const index of this.#drawn.keys()) this.#remove(index);
    this.#draw(ends?.map(({ index }) => index));
    if (ends) this.#marked.mark(...ends);
  }

  /** @param {number} index  scrolls only if that row is out of sight */
  reveal(index) {
    const { scrollTop, clientHeight } = this.element;
    this.#wanted = clientHeight ? -1 : index;
    const [top, bottom] = [this.#tops[index], this.#tops[index + 1]];
    if (index >= 0 && (top < scrollTop || bottom + HEIGHT > scrollTop + clientHeight)) {
      this.#draw([...this.#around(index, index + 1)]); // Measures the rows above it.
      this.element.scrollTop = this.#tops[index] - Math.round(clientHeight / 3 / HEIGHT) * HEIGHT;
    }
    this.#draw();
  }

  /**
   * Bring a stretch of rows into sight or, if it is too long for that, its row `main`.
   * @type {(first: number, last: number, main: number) => void}
   */
  revealStretch = (first, last, main) => {
    const { scrollTop, clientHeight } = this.element;
    const [top, bottom] = [this.#tops[first], this.#tops[last + 1]];
    const spare = clientHeight - (bottom - top);
    if (!(spare >= 0)) return this.reveal(main);
    if (top < scrollTop || bottom > scrollTop + clientHeight)
      this.element.scrollTop = top - Math.floor(spare / 2 / HEIGHT) * HEIGHT;
    this.#draw();
  };

  /** @param {number} index  becomes the first row in sight */
  scrollTo(index) {
    this.element.scrollTop = this.#tops[index] ?? 0;
    this.#draw();
  }

  /** The first and the last row that can be seen. */
  inSight() {
    const { scrollTop, clientHeight } = this.element;
    return [
      this.#indexAt(scrollTop + HEIGHT / 2),
      this.#indexAt(scrollTop + clientHeight - HEIGHT / 2),
    ];
  }

  /**
   * Scroll to a part of a row's text or, if there is no such part, to the start of the line.
   * @param {number} index
   * @param {string[]} selectors  the first that matches counts
   */
  revealPart(index, ...selectors) {
    this.reveal(index);
    const row = this.#drawn.get(index);
    const part = selectors.map((selector) => row?.querySelector(selector)).find(Boolean);
    const clip = part?.closest(".irl-clip")?.getBoundingClientRect();
    if (part && clip) {
      const [box, view] = [part.getBoundingClientRect(), this.element.getBoundingClientRect()];
      const left = box.left - clip.left + this.element.scrollLeft;
      if (box.left < clip.left || box.right > clip.right - HEIGHT)
        this.element.scrollLeft =
          left + box.width < clip.width - HEIGHT ? 0 : left - clip.width / 3;
      if (box.bottom > view.bottom) this.element.scrollTop += box.top - view.top - view.height / 3;
    } else this.element.scrollLeft = 0;
    this.#draw();
  }

  /** Mark the whole text, for copying. */
  markAll() {
    const last = this.#heights.length - 1;
    if (last < 0) return;
    this.#draw([0, last]);
    this.#marked.mark({ index: 0, offset: 0 }, { index: last, offset: Infinity });
  }

  /** @param {number} y */
  #indexAt(y) {
    let [low, high] = [0, this.#heights.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.#tops[middle] <= y) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /** The first row in sight, and how much of it is scrolled away. */
  #place() {
    const index = this.#indexAt(this.element.scrollTop);
    return { index, past: this.element.scrollTop - this.#tops[index] };
  }

  /** @param {{index: number, past: number}} place */
  #returnTo({ index, past }) {
    const top = this.#tops[Math.min(index, this.#heights.length)];
    const wanted = top + Math.min(past, this.#heights[index] ?? 0);
    if (wanted !== this.element.scrollTop) this.element.scrollTop = wanted;
  }

  #addUp() {
    const tops = (this.#tops = new Float64Array(this.#heights.length + 1));
    this.#heights.forEach((height, index) => (tops[index + 1] = tops[index] + height));
    this.#spacer.style.height = `${tops[this.#heights.length] + HEIGHT}px`;
  }

  /**
   * @param {number} first
   * @param {number} end
   */
  *#around(first, end) {
    const stop = Math.min(this.#heights.length, end + SPARE);
    for (let index = Math.max(0, first - SPARE); index < stop; index++) yield index;
  }

  /** @param {number} index */
  #remove(index) {
    const row = this.#drawn.get(index);
    const holder = this.element.closest("[tabindex]");
    // If the focus left with the row, the next key would go to the notebook.
    if (row?.contains(document.activeElement) && holder instanceof HTMLElement)
      holder.focus({ preventScroll: true });
    row?.remove();
    this.#drawn.delete(index);
  }

  /** @param {number[]} also  rows to draw although they may be out of sight */
  #draw(also = []) {
    const { scrollTop, scrollLeft, scrollHeight, clientHeight, clientWidth } = this.element;
    // While it is hidden, as during a change of theme, it has no size or position to follow.
    if (!clientHeight && this.#drawn.size) return;
    const place = this.#place();
    const inSight = this.#around(place.index, this.#indexAt(scrollTop + clientHeight) + 1);
    const wanted = new Set([...inSight, ...also, ...this.#marked.rows()]);
    const indices = [...wanted].filter((at) => at < this.#heights.length).sort((a, b) => a - b);
    this.#layer.style.width = `${clientWidth}px`;
    this.#layer.style.setProperty("--irl-scrolled", `${-scrollLeft}px`);

    // Rows that stay are not touched, since moving one would unmark its text.
    for (const index of this.#drawn.keys()) if (!wanted.has(index)) this.#remove(index);
    let next = this.#layer.firstChild;
    const rows = indices.map((index) => {
      const row = this.#drawn.get(index) ?? this.#row(index);
      if (row === next) next = row.nextSibling;
      else this.#layer.insertBefore(row, next);
      row.dataset.row = String(index);
      this.#drawn.set(index, row);
      return row;
    });

    const heights = this.#wraps && clientHeight ? rows.map((row) => row.offsetHeight) : [];
    const isStale = heights.some((height, i) => height !== this.#heights[indices[i]]);
    if (isStale) {
      heights.forEach((height, i) => (this.#heights[indices[i]] = height));
      this.#addUp();
    }
    rows.forEach((row, i) => {
      const gap = this.#tops[indices[i]] - (i ? this.#tops[indices[i - 1] + 1] : 0);
      row.style.marginTop = gap ? `${gap}px` : "";
    });
    if (!isStale) return;
    const wasAtEnd = scrollTop > 0 && scrollTop + clientHeight >= scrollHeight - 1;
    if (wasAtEnd) this.element.scrollTop = this.element.scrollHeight;
    else this.#returnTo(place);
    this.#draw(also);
  }
}
