/** Which panes stand around the view, and how large. They give way to it until the user chooses. */

import { signal } from "@preact/signals";

/** Sizes in pixels. */
const USUAL = { passes: 168, roomyPasses: 196, widePasses: 256, inspector: 280, drawer: 190 };
/** Below the first, the pass list would leave the view under 60 characters. */
const WIDE_FOR_PASSES = 700;
const WIDE_FOR_NAMES = 1040;
const WIDE_FOR_INSPECTOR = 1120;
const WIDE_FOR_ALL = 1340;
export const SMALLEST = 100;
const SMALLEST_VIEW = 240;

export type Sized = "passes" | "inspector" | "drawer";

export class Panes {
  readonly width = signal(0);
  readonly viewWidth = signal(0);
  readonly drawer = signal<"findings" | "inspector" | null>(null);
  readonly editsPipeline = signal(false);
  readonly showsKeys = signal(false);
  /** Where a view may put a list of its own, in place of the passes. */
  readonly side = signal<HTMLElement | null>(null);
  readonly viewNeedsRoom = signal(false);
  readonly isSideTaken = signal(false);
  #showsPasses = signal<boolean | null>(null);
  #showsSideInspector = signal<boolean | null>(null);
  #sizes = signal<Partial<Record<Sized, number>>>({});

  get isWide() {
    return this.width.value >= WIDE_FOR_INSPECTOR;
  }

  get #hasRoomForAll() {
    return this.width.value >= WIDE_FOR_ALL;
  }

  get isNarrow() {
    return this.width.value < WIDE_FOR_PASSES;
  }

  get #needsPasses() {
    return this.editsPipeline.value || this.isSideTaken.value;
  }

  get showsPasses() {
    return this.#showsPasses.value ?? (this.#needsPasses || !this.isNarrow);
  }

  get showsInspector() {
    if (!this.isWide) return this.drawer.value === "inspector";
    return this.#showsSideInspector.value ?? (this.#hasRoomForAll || !this.viewNeedsRoom.value);
  }

  togglePasses = () => void (this.#showsPasses.value = !this.showsPasses);

  toggleInspector = () => {
    if (this.isWide) this.#showsSideInspector.value = !this.showsInspector;
    else this.drawer.value = this.showsInspector ? null : "inspector";
  };

  togglePipeline = () => {
    this.editsPipeline.value = !this.editsPipeline.value;
    if (!this.showsPasses) this.#showsPasses.value = null;
  };

  size(pane: Sized) {
    const least = this.width.value < WIDE_FOR_NAMES ? USUAL.passes : USUAL.roomyPasses;
    const passes = this.#hasRoomForAll || this.#needsPasses ? USUAL.widePasses : least;
    const usual = pane === "passes" ? passes : USUAL[pane];
    const wanted = this.#sizes.value[pane] ?? usual;
    return Math.round(
      pane === "drawer"
        ? wanted
        : Math.max(SMALLEST, Math.min(wanted, this.width.value - SMALLEST_VIEW)),
    );
  }

  /** With no size, it is as usual again. */
  resize(pane: Sized, size?: number) {
    this.#sizes.value = { ...this.#sizes.value, [pane]: size && Math.max(SMALLEST, size) };
  }
}
