/** Which overlays are on, and their marks on a stage. */

import { signal } from "@preact/signals";
import type { Code, Mark, Pooled, ShownOverlay, StageEntry } from "../../answers.ts";
import type { Store } from "./store.ts";

export type Marks = Pooled<Mark | null>;
export type Marked = { overlay: ShownOverlay; marks: Marks };

export class Overlays {
  /** The names of those that the user has turned on or off. */
  readonly toggled = signal<string[]>([]);
  /** Grows when marks arrive that nothing waited for. */
  readonly arrivals = signal(0);
  #late = new Map<string, Marks | null>();
  #store;

  constructor(store: Store) {
    this.#store = store;
  }

  isOn = ({ name, isOn }: ShownOverlay) => isOn !== this.toggled.value.includes(name);

  toggle(overlay: ShownOverlay) {
    const [{ name, dependsOn }, { summary, tasks }] = [overlay, this.#store];
    if (dependsOn === "profile" && !this.isOn(overlay) && !summary.profiles && tasks.canStart)
      tasks.start("profile");
    const others = this.toggled.value.filter((one) => one !== name);
    this.toggled.value =
      others.length < this.toggled.value.length ? others : [...others, name].sort();
  }

  async on(entry: StageEntry, code: Code) {
    const marked: Marked[] = [];
    for (const overlay of this.#store.summary.overlays.filter(this.isOn)) {
      const marks = await this.#marks(overlay, entry, code);
      if (marks) marked.push({ overlay, marks });
    }
    return marked;
  }

  async #marks(overlay: ShownOverlay, entry: StageEntry, code: Code) {
    const [store, { name, dependsOn }] = [this.#store, overlay];
    if (dependsOn === "step" && !entry.changed) return null;
    if (dependsOn === "findings" && !store.findingsIn(entry).length) return null;
    if (name in code.overlays) return code.overlays[name];
    const usual = () => store.ask(["marks", entry.base, name, -1, store.summary.findings.length]);
    if (dependsOn === "ad")
      return this.#whenever(`${name} ${entry.base}`, store.goesToAd(entry) && usual);
    const { profiles } = store.summary;
    if (dependsOn === "profile")
      return profiles ? store.ask(["marks", entry.base, name, -1, profiles]) : null;
    if (dependsOn !== "values") return usual();
    const ask = (signal: AbortSignal) =>
      store.ask(["marks", entry.base, name, store.input.value], { signal });
    const marks = await store.patiently(ask, `Could not show ${name}: `);
    // A stage that cannot be run can still be looked at.
    if (!marks && this.isOn(overlay)) this.toggle(overlay);
    return marks;
  }

  #whenever(key: string, ask: (() => Promise<Marks>) | false) {
    if (ask && !this.#late.has(key)) {
      this.#late.set(key, null);
      ask().then(
        (marks) => this.#late.set(key, marks) && marks.pool.some(Boolean) && this.arrivals.value++,
        () => this.#late.delete(key), // The inspector asks too, and shows the error.
      );
    }
    return this.#late.get(key) ?? null;
  }
}
