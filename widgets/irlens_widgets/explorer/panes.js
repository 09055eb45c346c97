/** The side panes. They give way to the code until the user folds, opens or resizes them. */

import { fill, h, icon } from "../common/dom.js";
import { ROOMY_TEXT } from "./lines/display.js";

/** @import { Display } from "./lines/display.js" */
/** @import { Workbench } from "./workbench/workbench.js" */

/** Sizes in pixels. */
const PASSES = 256;
const NARROW_PASSES = 184;
const EDITED_PASSES = 280;
/** The list beside the diff, in the views that have one. */
const OWN_LIST = 280;
const INSPECTOR = 264;
const INSPECTOR_BELOW = 156;
const FOLDED = 26;
const SMALLEST = 100;
const SMALLEST_CENTRE = 240;
const CRAMPED_TEXT = 340;
const KEY_STEP = 24;

/** One pane's divider and its button. */
class Pane {
  /** @type {boolean | null} null until the user chooses */
  chosenFold = null;
  /** @type {{width?: number, height?: number}} */
  chosenSize = {};
  isFolded = false;
  size = 0;
  /** @type {"left" | "right" | "bottom"} */
  edge = "left";

  /**
   * @param {string} name
   * @param {string} key
   * @param {() => void} changed
   */
  constructor(name, key, changed) {
    this.name = name;
    this.key = key;
    this.changed = changed;
    this.button = h("button", { class: `folder of-${name}`, onclick: this.toggle });
    this.divider = h("div", {
      class: `divider of-${name}`,
      role: "separator",
      tabindex: 0,
      title: "Drag to resize; double-click to reset",
      "aria-label": `Resize the ${name}`,
      onpointerdown: (event) => this.#drag(event),
      onkeydown: (event) => this.#press(event),
      ondblclick: () => {
        [this.chosenFold, this.chosenSize] = [null, {}];
        changed();
      },
    });
  }

  toggle = () => {
    this.chosenFold = !this.isFolded;
    this.changed();
  };

  /** @param {number} size  one that is too small to use folds the pane */
  #resize(size) {
    this.chosenFold = size < SMALLEST;
    if (!this.chosenFold) this.chosenSize[this.edge === "bottom" ? "height" : "width"] = size;
    this.changed();
  }

  /** @param {PointerEvent} down */
  #drag(down) {
    if (down.button !== 0) return;
    const [size, edge, drag] = [this.size, this.edge, new AbortController()];
    this.divider.setPointerCapture(down.pointerId);
    this.divider.addEventListener(
      "pointermove",
      (move) => {
        const [dx, dy] = [move.clientX - down.clientX, move.clientY - down.clientY];
        this.#resize(size + { left: dx, right: -dx, bottom: -dy }[edge]);
      },
      drag,
    );
    this.divider.addEventListener("lostpointercapture", () => drag.abort(), drag);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.shiftKey) return;
    const [grow, shrink] = {
      left: ["ArrowRight", "ArrowLeft"],
      right: ["ArrowLeft", "ArrowRight"],
      bottom: ["ArrowUp", "ArrowDown"],
    }[this.edge];
    if (event.key === grow) this.#resize(Math.max(SMALLEST, this.size + KEY_STEP));
    else if (event.key === shrink) this.#resize(this.size - KEY_STEP);
    else if (event.key === "Enter") this.toggle();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  /**
   * @param {HTMLElement} frame
   * @param {{isFolded: boolean, size: number, most: number, label: string}} wanted
   */
  draw(frame, { isFolded, size, most, label }) {
    this.isFolded = isFolded;
    this.size = isFolded ? FOLDED : Math.round(Math.max(SMALLEST, Math.min(size, most)));
    frame.style.setProperty(`--irl-${this.name}`, `${this.size}px`);
    frame.classList.toggle(`irl-no-${this.name}`, isFolded);
    Object.assign(this.divider, {
      ariaOrientation: this.edge === "bottom" ? "horizontal" : "vertical",
      ariaValueNow: String(this.size),
      ariaValueMax: String(Math.max(this.size, most)),
    });
    const title = `${isFolded ? "Show" : "Fold"} the ${this.name} (${this.key})`;
    Object.assign(this.button, { title, ariaLabel: title, ariaExpanded: String(!isFolded) });
    const arrows = /** @type {const} */ ({
      left: ["left", "right"],
      right: ["right", "left"],
      bottom: ["down", "up"],
    });
    const look = `${this.edge} ${isFolded} ${label}`;
    if (this.button.dataset.look === look) return; // Redrawing under the mouse would lose a click.
    this.button.dataset.look = look;
    fill(this.button, icon(arrows[this.edge][isFolded ? 1 : 0]), isFolded && h("span", {}, label));
  }
}

/**
 * @param {HTMLElement} frame
 * @param {Workbench} bench
 * @param {Display} display
 */
export function panes(frame, bench, display) {
  const passes = new Pane("passes", "[", resized);
  const inspector = new Pane("inspector", "]", resized);
  frame.querySelector(".irl-centre")?.before(passes.button, passes.divider);
  frame.querySelector(".irl-centre")?.after(inspector.divider, inspector.button);

  function arrange() {
    const [width, height] = [frame.clientWidth, frame.clientHeight];
    if (!width) return;
    const { store, editsPipeline } = bench;
    // These views need the room, and select nothing for the inspector to show.
    const isTwoRuns = store.view === "compare";
    const needsRoom = isTwoRuns || store.view === "applies" || store.view === "edit";
    display.room.frame = width;
    const isDouble = { ad: true, diff: display.splits, code: display.showsSource }[store.view];
    const texts = isDouble ? 2 : 1;
    // The user's sizes play no part in this, or the inspector would jump during a drag.
    const isBelow = (width - PASSES - INSPECTOR) / texts < ROOMY_TEXT;
    frame.classList.toggle("irl-stacked", isBelow);
    inspector.edge = isBelow ? "bottom" : "right";

    const entry = store.scene?.entry;
    passes.draw(frame, {
      isFolded:
        passes.chosenFold ??
        (!editsPipeline && (isTwoRuns || (width - NARROW_PASSES) / texts < CRAMPED_TEXT)),
      size:
        passes.chosenSize.width ??
        (editsPipeline ? EDITED_PASSES : isBelow ? NARROW_PASSES : PASSES),
      most: width - SMALLEST_CENTRE - (isBelow ? 0 : SMALLEST),
      label: entry ? `Passes · ${entry.id} ${entry.name}` : "Passes",
    });
    const chosen = inspector.chosenSize;
    inspector.draw(frame, {
      isFolded: inspector.chosenFold ?? needsRoom,
      size: isBelow ? (chosen.height ?? INSPECTOR_BELOW) : (chosen.width ?? INSPECTOR),
      most: (isBelow ? height - SMALLEST : width - passes.size) - SMALLEST_CENTRE,
      label: "Inspector",
    });
    frame.classList.toggle("irl-narrow-passes", passes.size < PASSES - KEY_STEP);
    const list = isTwoRuns || store.view === "applies" ? OWN_LIST : 0;
    const centre = width - passes.size - (isBelow ? 0 : inspector.size) - list;
    display.room.text = centre / (isTwoRuns && display.splitsRuns ? 2 : texts);
  }

  function resized() {
    const look = () => `${display.wraps} ${display.splits} ${display.splitsRuns}`;
    const before = look();
    arrange();
    if (before !== look()) bench.store.changed();
  }

  new ResizeObserver(() => requestAnimationFrame(resized)).observe(frame);
  return { arrange, keys: { "[": passes.toggle, "]": inspector.toggle } };
}
