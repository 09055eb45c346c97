/** The lower part of the Values view: one value's elements, by iteration and a page at a time. */

import { fill, h, iconButton, messageOf } from "../../../common/dom.js";

/** @import { Value } from "../../types.js" */

/**
 * irlens/session/pages.py explains each field.
 * @typedef {Value & {shape: number[], side: number, firstBadTime: number | null,
 *   bad: number[] | null}} Page
 */

/**
 * What is being looked at. `marked` is an element's index, or "bad" until the first NaN is known.
 * @typedef {{time: number, row: number, column: number, marked: number[] | "bad" | null}} Place
 */

const MOST_COLUMNS_WITH_NUMBERS = 12;

/** @param {number[]} shape */
const sizeOf = (shape) => [shape.slice(0, -1).reduce((a, b) => a * b, 1), shape.at(-1) ?? 1];

/**
 * An element's row and column.
 * @type {(index: number[], shape: number[]) => number[]}
 */
const cellOf = (index, shape) => [
  index.slice(0, -1).reduce((row, position, axis) => row * shape[axis] + position, 0),
  index.at(-1) ?? 0,
];

/** @type {(index: number[], shape: number[]) => boolean} */
const isInside = (index, shape) =>
  index.length === shape.length && index.every((position, axis) => position < shape[axis]);

/** @type {(page: Page, place: Place) => HTMLElement} */
function grid({ cells, heat, rows, shape }, { row: top, column: left, marked }) {
  const asMap = sizeOf(shape)[1] > MOST_COLUMNS_WITH_NUMBERS;
  const [markedRow, markedColumn] = Array.isArray(marked) ? cellOf(marked, shape) : [];
  /** @type {(text: string, row: number, column: number) => HTMLElement} */
  function cell(text, row, column) {
    const level = heat[row][column];
    const index = [rows[row], shape.length ? left + column : ""].filter((part) => part !== "");
    const properties = {
      class: level === null ? "bad" : level < 0 ? "below" : "above",
      title: `[${index.join(", ")}] = ${text}`,
      "aria-current": (top + row === markedRow && left + column === markedColumn) || null,
    };
    const element = h("td", properties, asMap ? level === null && "×" : text);
    element.style.setProperty("--irl-heat", `${Math.abs(level ?? 0) * (asMap ? 90 : 40)}%`);
    return element;
  }
  const body = cells.map((line, row) =>
    h(
      "tr",
      {},
      !asMap && h("th", {}, rows[row]),
      ...line.map((text, column) => cell(text, row, column)),
    ),
  );
  return h("table", { class: asMap ? "grid map" : "grid" }, ...body);
}

export class Elements {
  body = h("div", { class: "value-body" });
  #slider = h("input", { type: "range", min: 0, "aria-label": "Iteration" });
  #time = h("input", { type: "number", min: 0, "aria-label": "Go to run" });
  #last = h("span", {});
  #times = h("span", { class: "value-part" }, this.#slider, "iteration", this.#time, this.#last);
  #index = h("input", { type: "search", "aria-label": "Go to element" });
  #pager = h("span", { class: "value-part" });
  #note = h("span", { class: "muted", role: "status" });
  controls = [this.#times, this.#pager, this.#index, this.#note];
  /** The value's first page, which gives its shape. @type {Page | null} */
  #first = null;
  #loading = false;
  #outdated = false;
  #closed = false;

  /**
   * @param {(page: number) => Promise<Page>} ask
   * @param {Place} place  is updated as the user moves
   */
  constructor(ask, place) {
    this.ask = ask;
    this.place = place;
    [this.#times.hidden, this.#index.hidden] = [true, true];
    // Not on `change`: that fires as a button is being pressed, and would replace the button.
    for (const input of [this.#slider, this.#time]) {
      input.addEventListener("input", () => {
        if (input.value) this.#go({ time: Math.trunc(input.valueAsNumber) });
      });
    }
    this.#index.addEventListener("keydown", ({ key }) => key === "Enter" && this.#goToTyped());
  }

  /** Another value is on show, so late answers must not move the place. */
  close() {
    this.#closed = true;
  }

  /** One question at a time, since each may run the stage and a drag asks for hundreds. */
  async load() {
    this.#outdated = true;
    if (this.#loading) return;
    this.#loading = true;
    while (this.#outdated && !this.#closed) {
      this.#outdated = false;
      this.body.ariaBusy = "true";
      try {
        await this.#fetch();
      } catch (error) {
        fill(this.#note);
        fill(this.body, messageOf(error));
      }
    }
    this.body.ariaBusy = "false";
    this.#loading = false;
  }

  /** @param {Partial<Place>} change */
  #go(change) {
    Object.assign(this.place, change);
    this.load();
  }

  #goToTyped() {
    const [text, shape] = [this.#index.value.trim(), this.#first?.shape ?? []];
    const index = (text.match(/\d+/g) ?? []).map(Number);
    if (!text) this.#go({ marked: null });
    else if (/^[\d\s,[\]()]+$/.test(text) && isInside(index, shape)) this.#go({ marked: index });
    else fill(this.#note, `No such element: the last is [${shape.map((n) => n - 1).join(", ")}].`);
  }

  async #fetch() {
    const { shape, side, count, kept } = (this.#first ??= await this.ask(0));
    if (this.#closed) return;
    const { place } = this;
    if (Array.isArray(place.marked)) {
      if (isInside(place.marked, shape)) [place.row, place.column] = cellOf(place.marked, shape);
      else place.marked = null;
    }
    const [down, across] = sizeOf(shape).map((size) => Math.max(1, Math.ceil(size / side)));
    const row = Math.min(Math.floor(place.row / side), down - 1);
    const column = Math.min(Math.floor(place.column / side), across - 1);
    const time = Math.max(0, Math.min(place.time, count - 1));
    Object.assign(place, { row: row * side, column: column * side });
    if (time >= kept) fill(this.#note, "Running this stage again…");
    const page = await this.ask((time * down + row) * across + column);
    if (this.#outdated || this.#closed) return;
    if (place.marked === "bad") this.#go({ marked: page.bad });
    else this.#draw(page, time);
  }

  /** @type {(page: Page, time: number) => void} */
  #draw(page, time) {
    const { count, shape, firstBadTime } = page;
    for (const input of [this.#slider, this.#time])
      Object.assign(input, { max: count - 1, value: time });
    this.#times.hidden = count < 2;
    this.#last.textContent = `of 0–${(count - 1).toLocaleString("en")}`;
    this.#index.hidden = !page.cut && sizeOf(shape)[1] <= MOST_COLUMNS_WITH_NUMBERS;
    this.#index.placeholder = `Go to ${shape.map(() => 0).join(", ")}`;
    const onclick = () => this.#go({ time: firstBadTime ?? 0, marked: "bad" });
    fill(
      this.#pager,
      ...this.#turners(page, "row"),
      ...this.#turners(page, "column"),
      firstBadTime !== null && h("button", { "data-key": "its", onclick }, "Its first NaN or inf"),
    );
    fill(this.body, grid(page, this.place));
    const marked = this.body.querySelector("[aria-current]");
    fill(this.#note, marked?.getAttribute("title"));
    if (!marked) return;
    // Not scrollIntoView, which would scroll the notebook too.
    const [cell, frame] = [marked.getBoundingClientRect(), this.body.getBoundingClientRect()];
    this.body.scrollBy(
      cell.left - frame.left - frame.width / 2,
      cell.top - frame.top - frame.height / 2,
    );
  }

  /** @type {(page: Page, axis: "row" | "column") => (HTMLElement | string)[]} */
  #turners({ shape, side }, axis) {
    const [start, size] = [this.place[axis], sizeOf(shape)[axis === "row" ? 0 : 1]];
    if (size <= side) return [];
    /** @type {(name: "up" | "down" | "left" | "right", label: string, to: number) => HTMLElement} */
    const turner = (name, label, to) =>
      Object.assign(
        iconButton(name, `${label} ${axis}s`, () => this.#go({ [axis]: to, marked: null })),
        { disabled: to < 0 || to >= size },
      );
    const end = Math.min(start + side, size) - 1;
    return [
      turner(axis === "row" ? "up" : "left", "Previous", start - side),
      `${axis}s ${start}–${end} of ${size.toLocaleString("en")}`,
      turner(axis === "row" ? "down" : "right", "Next", start + side),
    ];
  }
}
