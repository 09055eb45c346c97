/** A list of rows of one height, of which only those in sight are in the DOM. */

import { fill, h } from "../shared/dom.js";

const HEIGHT = 20;
const SPARE = 12;

export class Rows {
  #layer = h("div", { class: "layer" });
  #spacer = h("div", { class: "spacer" }, this.#layer);
  element = h("div", { class: "rows" }, this.#spacer);
  #count = 0;
  #wanted = -1;
  #drawn = "";
  /** @type {(index: number) => HTMLElement} */
  #row = () => h("div", {});

  constructor() {
    this.element.addEventListener("scroll", () => this.#draw());
    // A cell that is off screen has no height until it is scrolled to.
    new ResizeObserver(() => this.reveal(this.#wanted)).observe(this.element);
  }

  /**
   * @param {number} count
   * @param {number} columns  the longest row, in characters
   * @param {(index: number) => HTMLElement} row
   * @param {number} panes  how many texts share the width; they scroll sideways together
   */
  set(count, columns, row, panes = 1) {
    [this.#count, this.#row, this.#drawn] = [count, row, ""];
    this.#spacer.style.height = `${(count + 1) * HEIGHT}px`;
    this.#spacer.style.width = `calc(${columns + 16}ch + ${100 - 100 / panes}%)`;
    this.#draw();
  }

  /** @param {number} index  scrolls only if that row is out of sight */
  reveal(index) {
    const { scrollTop, clientHeight } = this.element;
    this.#wanted = clientHeight ? -1 : index;
    const top = index * HEIGHT;
    if (index >= 0 && (top < scrollTop || top + 2 * HEIGHT > scrollTop + clientHeight)) {
      this.element.scrollTop = Math.round((top - clientHeight / 3) / HEIGHT) * HEIGHT;
    }
    this.#draw();
  }

  /** @param {number} column  scrolls sideways so that it is in sight */
  revealColumn(column) {
    const [x, { scrollLeft, clientWidth }] = [column * 7.3, this.element];
    if (x < scrollLeft || x > scrollLeft + clientWidth - 220)
      this.element.scrollLeft = x - clientWidth / 3;
  }

  #draw() {
    const { scrollTop, scrollLeft, clientHeight, clientWidth } = this.element;
    const first = Math.max(0, Math.floor(scrollTop / HEIGHT) - SPARE);
    const end = Math.min(this.#count, Math.ceil((scrollTop + clientHeight) / HEIGHT) + SPARE);
    Object.assign(this.#layer.style, {
      width: `${clientWidth}px`,
      paddingTop: `${first * HEIGHT}px`,
    });
    this.#layer.style.setProperty("--irl-scrolled", `${-scrollLeft}px`);
    if (this.#drawn === `${first} ${end}`) return;
    this.#drawn = `${first} ${end}`;
    fill(
      this.#layer,
      ...Array.from({ length: Math.max(0, end - first) }, (_, i) => this.#row(first + i)),
    );
  }
}
