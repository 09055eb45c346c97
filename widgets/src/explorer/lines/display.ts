/** How the user wants lines of IR shown: wrapped or not, and with or without types and attributes. */

import { signal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";

/** In pixels. A text that is narrower holds under about 55 characters. */
const ROOMY_TEXT = 480;

export class Display {
  /** For narrow panes: it starts with as little as it can show, and drops `stablehlo.`. */
  readonly isTerse;
  readonly types;
  readonly attributes;
  #chosenWrap = signal<boolean | null>(null);
  #isNarrow = signal(false);

  constructor(isTerse: boolean) {
    this.isTerse = isTerse;
    this.types = signal(!isTerse);
    this.attributes = signal(!isTerse);
  }

  get wraps() {
    return this.#chosenWrap.value ?? (this.isTerse || this.#isNarrow.value);
  }

  /** A hook: until the user chooses, lines wrap in a text of this width only if it is narrow. */
  useWraps(width: number) {
    useLayoutEffect(() => void (this.#isNarrow.value = width < ROOMY_TEXT), [width]);
    return this.wraps;
  }

  readonly keys = {
    w: () => void (this.#chosenWrap.value = !this.wraps),
    t: () => void (this.types.value = !this.types.value),
    r: () => void (this.attributes.value = !this.attributes.value),
  };
}
