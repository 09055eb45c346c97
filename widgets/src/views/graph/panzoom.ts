/** A picture that can be dragged and zoomed. */

import { followDrag } from "../../ui/drag.ts";

const SMALLEST = 0.05;
/** In pixels: the controls float over this much of the top and of the bottom. */
const MARGIN = 38;

export class PanZoom {
  /** Not called for a drag. */
  onClick = (_target: Element) => {};
  #canvas = Object.assign(document.createElement("div"), { className: "irl-canvas" });
  #viewport: HTMLElement = this.#canvas;
  #x = 0;
  #y = 0;
  #scale = 1;
  /** What to do again when the viewport changes its size. */
  #onResize = () => {};

  /** Gives what detaches it. */
  attach(viewport: HTMLElement) {
    (this.#viewport = viewport).append(this.#canvas);
    viewport.addEventListener("pointerdown", (event) => this.#drag(event));
    viewport.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    const observer = new ResizeObserver(() => this.#onResize());
    observer.observe(viewport);
    return () => observer.disconnect();
  }

  show(picture: Element) {
    this.#canvas.replaceChildren(picture);
  }

  zoom(factor: number, x = this.#viewport.clientWidth / 2, y = this.#viewport.clientHeight / 2) {
    const ratio = Math.max(SMALLEST, Math.min(4, this.#scale * factor)) / this.#scale;
    this.#scale *= ratio;
    this.#place(x - (x - this.#x) * ratio, y - (y - this.#y) * ratio);
  }

  fit(least = 0) {
    const { clientWidth: width, clientHeight: height } = this.#viewport;
    const { offsetWidth, offsetHeight } = this.#canvas;
    const scale = (this.#scale = Math.max(
      SMALLEST,
      least,
      Math.min(1, (width - 24) / offsetWidth, (height - 2 * MARGIN) / offsetHeight),
    ));
    this.#place(
      (width - offsetWidth * scale) / 2,
      Math.max(MARGIN, (height - offsetHeight * scale) / 2),
    );
  }

  /** Bring a part into sight. A new picture is first fitted, down to the scale `least`. */
  reveal(part: Element | null, least: number | null) {
    const hasSize = this.#viewport.clientHeight > 0;
    this.#onResize = () => this.reveal(part, hasSize ? null : least);
    if (!hasSize) return;
    if (least !== null) this.fit(least);
    if (!part) return;
    const [box, view] = [part.getBoundingClientRect(), this.#viewport.getBoundingClientRect()];
    const isAside = box.left < view.left || box.right > view.right;
    const isBeyond = box.top < view.top + MARGIN / 2 || box.bottom > view.bottom - MARGIN / 2;
    this.#place(
      this.#x + (isAside ? (view.left + view.right - box.left - box.right) / 2 : 0),
      this.#y + (isBeyond ? (view.top + view.bottom - box.top - box.bottom) / 2 : 0),
    );
  }

  #drag(down: PointerEvent) {
    const [x, y] = [this.#x, this.#y];
    let hasMoved = false;
    const move = (dx: number, dy: number) => {
      hasMoved ||= Math.hypot(dx, dy) > 4;
      if (hasMoved) this.#place(x + dx, y + dy);
    };
    followDrag(down, move, () => hasMoved || this.onClick(down.target as Element));
  }

  #wheel(event: WheelEvent) {
    // Until the explorer has the focus, the wheel belongs to the notebook.
    if (!event.ctrlKey && !this.#viewport.closest(".irlens:focus-within")) return;
    event.preventDefault();
    const { left, top } = this.#viewport.getBoundingClientRect();
    const factor = Math.exp(-Math.max(-30, Math.min(30, event.deltaY)) / 130);
    if (event.ctrlKey) this.zoom(factor, event.clientX - left, event.clientY - top);
    else this.#place(this.#x - event.deltaX, this.#y - event.deltaY);
  }

  #place(x: number, y: number) {
    [this.#x, this.#y] = [x, y];
    this.#canvas.style.transform = `translate(${x}px, ${y}px) scale(${this.#scale})`;
  }
}
