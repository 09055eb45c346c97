/** The stages of a run in the order of the pass list, with those inside the steps that are open. */

import { signal, type ReadonlySignal } from "@preact/signals";
import type { Inner, StageEntry, Summary } from "../../answers.ts";

export class StageList {
  /** By the id of the step's own stage. */
  readonly opened = signal<Record<string, Inner>>({});
  /** They stay when their step is closed, since the selection may be of one. */
  #inner = new Map<string, StageEntry>();
  #summary;

  constructor(summary: ReadonlySignal<Summary>) {
    this.#summary = summary;
  }

  entry = (id: string) => this.#inner.get(id) ?? this.#summary.peek().stages[Number(id)];

  open(id: string, inner: Inner) {
    for (const entry of inner.stages) this.#inner.set(entry.id, entry);
    this.opened.value = { ...this.opened.value, [id]: inner };
  }

  close(id: string) {
    const { [id]: _, ...others } = this.opened.value;
    this.opened.value = others;
  }

  order() {
    const { stages } = this.#summary.value;
    const inside = (id: string | number) => this.opened.value[id]?.stages ?? [];
    return [...stages.flatMap((entry) => [entry, ...inside(entry.id)]), ...inside(stages.length)];
  }

  /** The next stage that changed something or, with `every`, the very next. */
  neighbour(id: string, direction: 1 | -1, every = false) {
    const order = direction > 0 ? this.order() : this.order().reverse();
    const ahead = order.slice(order.findIndex((entry) => entry.id === id) + 1);
    const last = this.#summary.value.stages.at(-1);
    return ahead.find((entry) => every || entry.changed || !entry.previous || entry === last);
  }
}
