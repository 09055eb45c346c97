/** Text marked with the mouse in a list of rows. Copying reads the data, as most rows are not drawn. */

/**
 * @typedef {object} Texts
 * @property {string} subject  marked text stays marked while this stays the same
 * @property {(index: number, pane: number) => string[]} linesOf  the lines that a row stands for
 */
/** @typedef {{index: number, offset: number}} End  a row, and a character of its line */

export class MarkedText {
  /** @type {Texts | undefined} */
  #texts;
  /** Of two texts side by side, the one in which marking began. */
  #pane = 1;
  #scroller;
  #layer;

  /**
   * @param {HTMLElement} scroller
   * @param {HTMLElement} layer  its children are the rows, each with its index as `data-row`
   */
  constructor(scroller, layer) {
    this.#scroller = scroller;
    this.#layer = layer;
    scroller.addEventListener("copy", (event) => this.#copy(event));
    layer.addEventListener("mousedown", ({ target, shiftKey, button }) => {
      if (button !== 0 || !(target instanceof Element)) return;
      if (!shiftKey) this.#pane = target.closest(".irl-pair > :first-child") ? 0 : 1;
      layer.dataset.pane = String(this.#pane);
      document.addEventListener("mouseup", () => this.#keepInside(), { once: true });
    });
    layer.dataset.pane = String(this.#pane);
  }

  /** The rows in which the marked text starts and ends. They must stay in the DOM. */
  rows() {
    return this.#ends().flatMap((end) => (end ? [end.index] : []));
  }

  /**
   * @param {Texts | undefined} texts
   * @returns {[End, End] | null} what to mark again once the rows are redrawn
   */
  replaceTexts(texts) {
    const [anchor, focus] = this.#ends();
    const isSame = texts && texts.subject === this.#texts?.subject;
    this.#texts = texts;
    if (anchor && focus && isSame) return [anchor, focus];
    if (anchor) getSelection()?.removeAllRanges();
    return null;
  }

  /**
   * @param {End} anchor
   * @param {End} focus
   */
  mark(anchor, focus) {
    const [from, to] = [this.#pointAt(anchor), this.#pointAt(focus)];
    if (from && to) getSelection()?.setBaseAndExtent(...from, ...to);
  }

  #ends() {
    const selection = getSelection();
    if (!selection) return [];
    return [
      this.#endAt(selection.anchorNode, selection.anchorOffset),
      this.#endAt(selection.focusNode, selection.focusOffset),
    ];
  }

  /** @param {Element} row */
  #textIn(row) {
    const line = row.matches(".irl-pair") ? row.children[this.#pane] : row;
    return line.querySelector(".irl-text");
  }

  /** @type {(node: Node | null, offset: number) => End | null} */
  #endAt = (node, offset) => {
    if (!node || !this.#layer.contains(node)) return null;
    const rows = [...this.#layer.children];
    const row =
      node === this.#layer ? (rows[offset] ?? rows.at(-1)) : rows.find((at) => at.contains(node));
    if (!row) return null;
    const before = new Range();
    before.selectNodeContents(this.#textIn(row) ?? row);
    const side = before.comparePoint(node, offset);
    if (side === 0) before.setEnd(node, offset);
    const index = Number(row.getAttribute("data-row"));
    return { index, offset: side < 0 ? 0 : before.toString().length };
  };

  /** @type {(end: End) => [Node, number] | null} */
  #pointAt = ({ index, offset }) => {
    const row = this.#layer.querySelector(`[data-row="${index}"]`);
    if (!row) return null;
    const text = this.#textIn(row) ?? row;
    const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
    for (let node = walker.nextNode(); node instanceof Text; node = walker.nextNode()) {
      if (offset <= node.length) return [node, offset];
      offset -= node.length;
    }
    return [text, text.childNodes.length];
  };

  /** A drag that ends outside the list marks as far as the rows in sight. */
  #keepInside() {
    const [[anchor, focus], selection] = [this.#ends(), getSelection()];
    if (!anchor || focus || !selection) return;
    const view = this.#scroller.getBoundingClientRect();
    const inSight = [...this.#layer.children].filter((row) => {
      const { top, bottom } = row.getBoundingClientRect();
      return bottom > view.top && top < view.bottom;
    });
    const isDown = this.#layer.contains(selection.getRangeAt(0).startContainer);
    const index = Number(inSight.at(isDown ? -1 : 0)?.getAttribute("data-row"));
    this.mark(anchor, { index, offset: isDown ? Infinity : 0 });
  }

  /** @param {ClipboardEvent} event */
  #copy(event) {
    const [anchor, focus] = this.#ends();
    if (!anchor || !focus || !this.#texts) return;
    const [start, end] = [anchor, focus].sort((a, b) => a.index - b.index || a.offset - b.offset);
    const lines = [];
    for (let index = start.index; index <= end.index; index++) {
      const whole = this.#texts.linesOf(index, this.#pane);
      const row = this.#layer.querySelector(`[data-row="${index}"]`);
      const [from, to] = [
        index === start.index ? start.offset : 0,
        index === end.index ? end.offset : Infinity,
      ];
      if (row && this.#textIn(row)) lines.push(whole.map((line) => line.slice(from, to)));
      else if (to > 0) lines.push(whole);
    }
    const text = lines.flat().join("\n");
    if (!text) return; // A finding's message, say, which the browser copies as it is.
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  }
}
