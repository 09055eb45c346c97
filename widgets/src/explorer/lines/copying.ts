/** Text marked with the mouse in a list of rows. Copying reads the data, as most rows are not drawn. */

import type { RefObject } from "preact";

export type Texts = {
  /** Marked text stays marked while this stays the same. */
  subject: string;
  /** The lines that a row stands for. */
  linesOf: (index: number, pane: number) => string[];
};
/** A row, and a character of its line. */
type End = { index: number; offset: number };
export type Ends = [anchor: End, focus: End];

export class MarkedText {
  #texts?: Texts;
  #count = 0;
  /** Of two texts side by side, the one in which marking began. */
  #pane = 1;
  #layer;

  /** The layer's children are the rows, each with its index as `data-row`. */
  constructor(layer: RefObject<HTMLElement | null>) {
    this.#layer = layer;
  }

  begin = ({ target, shiftKey, button }: MouseEvent) => {
    if (button !== 0) return;
    if (!shiftKey) this.#pane = (target as Element).closest(".irl-pair > :first-child") ? 0 : 1;
    this.#layer.current!.dataset.pane = String(this.#pane);
    document.addEventListener("mouseup", () => this.#keepInside(), { once: true });
  };

  /** The rows of these must stay in the DOM. */
  ends(): Ends | null {
    const [anchor, focus] = this.#eachEnd();
    return anchor && [anchor, focus ?? anchor];
  }

  /** Gives what to mark again once the rows are redrawn. */
  replaceTexts(texts: Texts | undefined, count: number): Ends | null {
    const [anchor, focus] = this.#eachEnd();
    const isNew = texts !== this.#texts;
    const isSame = texts?.subject === this.#texts?.subject && count === this.#count;
    this.#count = count;
    this.#texts = texts;
    if (anchor && !isSame) getSelection()?.removeAllRanges();
    return anchor && focus && isNew && isSame && !getSelection()?.isCollapsed
      ? [anchor, focus]
      : null;
  }

  mark(anchor: End, focus: End) {
    const [from, to] = [this.#pointAt(anchor), this.#pointAt(focus)];
    if (from && to) getSelection()?.setBaseAndExtent(...from, ...to);
  }

  copy = (event: ClipboardEvent) => {
    const [anchor, focus] = this.#eachEnd();
    if (!anchor || !focus || !this.#texts) return;
    const [start, end] = [anchor, focus].sort((a, b) => a.index - b.index || a.offset - b.offset);
    const lines = [];
    for (let index = start.index; index <= end.index; index++) {
      const [whole, row] = [this.#texts.linesOf(index, this.#pane), this.#row(index)];
      const from = index === start.index ? start.offset : 0;
      const to = index === end.index ? end.offset : Infinity;
      if (row && this.#textIn(row)) lines.push(whole.map((line) => line.slice(from, to)));
      else if (to > 0) lines.push(whole);
    }
    const text = lines.flat().join("\n");
    if (!text) return; // A finding's message, say, which the browser copies as it is.
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };

  #row = (index: number) => this.#layer.current?.querySelector(`[data-row="${index}"]`);

  #textIn = (row: Element) =>
    (row.querySelector(".irl-pair")?.children[this.#pane] ?? row).querySelector(".irl-text");

  #eachEnd() {
    const { anchorNode, anchorOffset = 0, focusNode, focusOffset = 0 } = getSelection() ?? {};
    return [this.#endAt(anchorNode, anchorOffset), this.#endAt(focusNode, focusOffset)];
  }

  #endAt(node: Node | null | undefined, offset: number): End | null {
    const layer = this.#layer.current;
    if (!node || !layer?.contains(node)) return null;
    const rows = [...layer.children];
    const row =
      node === layer ? (rows[offset] ?? rows.at(-1)) : rows.find((one) => one.contains(node));
    if (!row) return null;
    const before = new Range();
    before.selectNodeContents(this.#textIn(row) ?? row);
    const side = before.comparePoint(node, offset);
    if (side === 0) before.setEnd(node, offset);
    return {
      index: Number(row.getAttribute("data-row")),
      offset: side < 0 ? 0 : before.toString().length,
    };
  }

  #pointAt({ index, offset }: End): [Node, number] | null {
    const row = this.#row(index);
    if (!row) return null;
    const text = this.#textIn(row) ?? row;
    const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
    for (let node = walker.nextNode(); node instanceof Text; node = walker.nextNode()) {
      if (offset <= node.length) return [node, offset];
      offset -= node.length;
    }
    return [text, text.childNodes.length];
  }

  /** A drag that ends outside the list marks as far as the rows in sight. */
  #keepInside() {
    const [anchor, focus] = this.#eachEnd();
    const selection = getSelection();
    const layer = this.#layer.current;
    if (!anchor || focus || !selection || !layer) return;
    const view = layer.closest(".irl-rows")!.getBoundingClientRect();
    const inSight = [...layer.children].filter((row) => {
      const { top, bottom } = row.getBoundingClientRect();
      return bottom > view.top && top < view.bottom;
    });
    const isDown = layer.contains(selection.getRangeAt(0).startContainer);
    const index = Number(inSight.at(isDown ? -1 : 0)?.getAttribute("data-row"));
    this.mark(anchor, { index, offset: isDown ? Infinity : 0 });
  }
}
