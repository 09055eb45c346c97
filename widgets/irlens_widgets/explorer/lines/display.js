/** How the user wants lines of IR shown: wrapped or not, and with or without types and attributes. */

import { h } from "../../common/dom.js";
import { hide } from "./hiding.js";

/** @import { Keys } from "../keys.js" */
/** @typedef {"types" | "attributes"} Part */

/** In pixels, as all widths here. A text that is narrower holds under about 55 characters. */
export const ROOMY_TEXT = 480;
const WIDE_ENOUGH_TO_SPLIT = 1520;
const WIDE_ENOUGH_FOR_TWO_RUNS = 900;

export class Display {
  /** @type {boolean | null} null until the user chooses */
  #wraps = null;
  /** @type {boolean | null} likewise */
  #splits = null;
  /** @type {Set<Part>} */
  #hidden = new Set();
  /** Whether the source pane stands beside the code. */
  showsSource = false;
  /** The widths of the explorer and of each text in it, which the panes keep up to date. */
  room = { frame: 0, text: Infinity };
  #changed;
  #prefersSplit;

  /**
   * @param {() => void} changed
   * @param {() => boolean} prefersSplit
   */
  constructor(changed, prefersSplit) {
    this.#changed = changed;
    this.#prefersSplit = prefersSplit;
  }

  get wraps() {
    return this.#wraps ?? this.room.text < ROOMY_TEXT;
  }

  /** The source pane is always narrow, so it wraps only when asked to. */
  get wrapsSource() {
    return this.#wraps ?? false;
  }

  /** Whether a diff is side by side. */
  get splits() {
    return this.#splits ?? (this.#prefersSplit() || this.room.frame >= WIDE_ENOUGH_TO_SPLIT);
  }

  set splits(splits) {
    this.#splits = splits;
    this.#changed();
  }

  /** Whether Compare is side by side. It has the whole frame to itself. */
  get splitsRuns() {
    return this.room.frame >= WIDE_ENOUGH_FOR_TWO_RUNS;
  }

  /** @type {(row: HTMLElement, line: string) => HTMLElement} the row, less what is to be hidden */
  trim = (row, line) => hide(row, line, [...this.#hidden].sort().reverse());

  #toggleWrap = () => {
    this.#wraps = !this.wraps;
    this.#changed();
  };

  toggleSource = () => {
    this.showsSource = !this.showsSource;
    this.#changed();
  };

  /** A display of its own for narrow panes, which starts with as little as it can show. */
  terse() {
    const display = new Display(this.#changed, this.#prefersSplit);
    display.#hidden = new Set(["types", "attributes"]);
    return display;
  }

  /** @param {Part} part */
  #toggle(part) {
    if (!this.#hidden.delete(part)) this.#hidden.add(part);
    this.#changed();
  }

  /** @type {Keys} */
  keys = {
    w: this.#toggleWrap,
    t: () => this.#toggle("types"),
    r: () => this.#toggle("attributes"),
  };

  buttons() {
    /** @type {(label: string, title: string, isOn: boolean, onclick: () => void) => HTMLElement} */
    const button = (label, title, isOn, onclick) =>
      h("button", { title, "aria-pressed": isOn, "data-key": label, onclick }, label);
    /** @type {(part: Part, label: string, key: string) => HTMLElement} */
    const showing = (part, label, key) => {
      const isShown = !this.#hidden.has(part);
      const title = `${isShown ? "Hide" : "Show"} ${part} (${key})`;
      return button(label, title, isShown, () => this.#toggle(part));
    };
    return h(
      "span",
      { class: "segments display", role: "group", "aria-label": "Display" },
      button("Wrap", "Wrap long lines (W)", this.wraps, this.#toggleWrap),
      showing("types", "Types", "T"),
      showing("attributes", "Attributes", "R"),
    );
  }
}
