/** A picture that can be dragged and zoomed. */

import { h } from "../../common/dom.js";

const READABLE = 0.8;

export class PanZoom {
  #canvas = h("div", { class: "canvas" });
  element = h("div", { class: "viewport" }, this.#canvas);
  #x = 0;
  #y = 0;
  #scale = 1;
  /** @type {(() => void) | null} what to do once the viewport has a size */
  #deferred = null;

  /** @param {(target: Element) => void} onclick  not called for a drag */
  constructor(onclick) {
    const { element } = this;
    element.addEventListener("pointerdown", (down) => {
      if (down.button !== 0) return;
      const [x, y, drag] = [this.#x, this.#y, new AbortController()];
      let moved = false;
      element.setPointerCapture(down.pointerId);
      element.addEventListener(
        "pointermove",
        (move) => {
          const [dx, dy] = [move.clientX - down.clientX, move.clientY - down.clientY];
          moved ||= Math.hypot(dx, dy) > 4;
          if (moved) this.#place(x + dx, y + dy);
        },
        drag,
      );
      element.addEventListener(
        "lostpointercapture",
        () => {
          drag.abort();
          if (!moved && down.target instanceof Element) onclick(down.target);
        },
        drag,
      );
    });
    element.addEventListener(
      "wheel",
      (event) => {
        // Until the explorer has the focus, the wheel belongs to the notebook.
        if (!event.ctrlKey && !element.closest(".irlens:focus-within")) return;
        event.preventDefault();
        const box = element.getBoundingClientRect();
        const factor = Math.exp(-Math.max(-30, Math.min(30, event.deltaY)) / 130);
        if (event.ctrlKey) this.zoom(factor, event.clientX - box.left, event.clientY - box.top);
        else this.#place(this.#x - event.deltaX, this.#y - event.deltaY);
      },
      { passive: false },
    );
    new ResizeObserver(() => this.#deferred?.()).observe(element);
  }

  /** @param {Element} picture */
  show(picture) {
    this.#canvas.replaceChildren(picture);
  }

  /** @type {(factor: number, x?: number, y?: number) => void} */
  zoom = (factor, x = this.element.clientWidth / 2, y = this.element.clientHeight / 2) => {
    const ratio = Math.max(0.05, Math.min(4, this.#scale * factor)) / this.#scale;
    this.#scale *= ratio;
    this.#place(x - (x - this.#x) * ratio, y - (y - this.#y) * ratio);
  };

  /** @param {number} least  the smallest scale allowed */
  fit(least = 0.05) {
    const { clientWidth: width, clientHeight: height } = this.element;
    const { offsetWidth, offsetHeight } = this.#canvas;
    this.#scale = Math.max(
      least,
      Math.min(1, (width - 24) / offsetWidth, (height - 24) / offsetHeight),
    );
    this.#place(
      (width - offsetWidth * this.#scale) / 2,
      Math.max(12, (height - offsetHeight * this.#scale) / 2),
    );
  }

  /**
   * Bring a part of the picture into sight.
   * @param {Element | null} part
   * @param {boolean} fresh  start from a scale at which the picture can be read
   */
  reveal(part, fresh, least = READABLE) {
    this.#deferred = this.element.clientHeight ? null : () => this.reveal(part, fresh, least);
    if (this.#deferred) return;
    if (fresh) this.fit(least);
    if (!part) return;
    const [box, view] = [part.getBoundingClientRect(), this.element.getBoundingClientRect()];
    const dx =
      box.left < view.left || box.right > view.right
        ? (view.left + view.right - box.left - box.right) / 2
        : 0;
    const dy =
      box.top < view.top || box.bottom > view.bottom - 20
        ? (view.top + view.bottom - box.top - box.bottom) / 2
        : 0;
    this.#place(this.#x + dx, this.#y + dy);
  }

  /** @type {(x: number, y: number) => void} */
  #place = (x, y) => {
    [this.#x, this.#y] = [x, y];
    this.#canvas.style.transform = `translate(${x}px, ${y}px) scale(${this.#scale})`;
  };
}
