/** A question that may take long: its progress and Cancel, and then its answer or why it has none. */

import { fill, h, messageOf } from "../../common/dom.js";

/** @import { Child } from "../../common/dom.js" */

export class Slow {
  element = h("div", { class: "slow", role: "status" });
  /** @type {AbortController | null} */
  #asking = null;

  /**
   * A new question takes the place of the last. `draw` may give something to say.
   * @template T
   * @param {(signal: AbortSignal, tell: (activity: string) => void) => Promise<T>} ask
   * @param {(answer: T) => Child | void} draw
   */
  async run(ask, draw) {
    this.clear();
    const mine = (this.#asking = new AbortController());
    const words = h("span", {}, "Working");
    const cancel = h("button", { onclick: () => mine.abort() }, "Cancel");
    fill(this.element, h("span", { class: "spinner" }), words, cancel);
    this.element.ariaBusy = "true";
    /** @type {Child[]} */
    let said;
    try {
      const answer = await ask(mine.signal, (activity) => (words.textContent = activity));
      if (mine !== this.#asking) return;
      said = [draw(answer) ?? null];
    } catch (error) {
      said = [
        mine.signal.aborted ? "Cancelled." : h("span", { class: "error" }, messageOf(error)),
        h("button", { onclick: () => this.run(ask, draw) }, "Try again"),
      ];
    }
    if (mine !== this.#asking) return;
    this.element.ariaBusy = "false";
    fill(this.element, ...said);
  }

  clear() {
    this.#asking?.abort();
    this.#asking = null;
    this.element.ariaBusy = "false";
    fill(this.element);
  }
}
