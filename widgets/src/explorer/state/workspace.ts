/** What outlives the run on show: how the screen is laid out, and the change that is being made. */

import { signal, untracked, type Signal } from "@preact/signals";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { useLoaded } from "../../ui/loading.tsx";
import { messageOf } from "../../ui/words.ts";
import type { AllQuestions, Host, HostState, Question } from "../hosts/host.ts";
import { Display } from "../lines/display.ts";
import type { ViewActions } from "../view.ts";
import { Panes } from "./panes.ts";
import { Store } from "./store.ts";

/** How long the run on show stays while the next one's first screen is fetched. */
const SWAP_MS = 1000;

export class Workspace {
  readonly host;

  readonly panes = new Panes();
  readonly displays = { full: new Display(false), terse: new Display(true) };
  /** What the view on show does for keys and for the search box. */
  readonly actions = signal<ViewActions>({});
  /** The tasks that have a button on screen, in which their progress shows. */
  readonly taskButtons = signal<string[]>([]);
  readonly pending = signal<{ activity: string; stop: AbortController } | null>(null);
  /** Why the last change was not made. */
  readonly refusal = signal("");
  /** The id of the run that Diff sets beside the one on show. */
  readonly against = signal<string | null>(null);
  /** What views remember from run to run. */
  readonly kept = new Map<string, Signal>();
  readonly dispose;
  #store: Signal<Store>;
  #newest: Store;
  #swapped: Promise<unknown> = Promise.resolve();
  #queue: Promise<unknown> = Promise.resolve();

  constructor(host: Host) {
    this.host = host;
    this.#store = signal((this.#newest = new Store(host, host.state.peek())));
    host.onMove((withSelection) => this.#newest.followHost(withSelection));
    const unsubscribe = host.state.subscribe((state) => untracked(() => this.#take(state)));
    this.dispose = () => {
      unsubscribe();
      this.#newest.dispose();
    };
  }

  get store() {
    return this.#store.value;
  }

  get workbench() {
    return this.store.state.value.workbench;
  }

  get runs() {
    return this.workbench?.branches ?? [];
  }

  get shown() {
    return this.runs.find(({ id }) => id === this.workbench?.shown);
  }

  /** Make or amend an experiment, or go to another, after earlier changes. Says if it was made. */
  change(action: string, ...details: unknown[]) {
    const asked = this.store;
    const isAboutAnyRun = ["switch", "undo", "redo"].includes(action);
    return this.inTurn(() => this.make([action, ...details], isAboutAnyRun ? this.store : asked));
  }

  inTurn<Result>(work: () => Promise<Result>) {
    const done = this.#queue.then(work);
    this.#queue = done;
    return done;
  }

  /** Only for work that has its turn. The kernel refuses it if that run is no longer on show. */
  async make(change: unknown[], { key }: Store) {
    const stop = new AbortController();
    const tell = (activity: string) => (this.pending.value = { activity, stop });
    this.refusal.value = "";
    tell("Working");
    try {
      await this.host.change(["change", key, ...change], {
        signal: stop.signal,
        tell,
      });
      await this.#swapped;
      return true;
    } catch (error) {
      if (!stop.signal.aborted) this.refusal.value = messageOf(error);
      return false;
    } finally {
      this.pending.value = null;
    }
  }

  #take(state: HostState) {
    if ((state.workbench?.key ?? 0) === this.#newest.key)
      return void (this.#newest.state.value = state);
    this.#newest.dispose();
    const next = (this.#newest = new Store(this.host, state, this.#newest));
    this.#swapped = new Promise((resolve) => {
      next.isLoading.subscribe((isLoading) => isLoading || resolve(null));
      setTimeout(resolve, SWAP_MS);
    }).then(() => next === this.#newest && (this.#store.value = next));
  }
}

export const WorkspaceContext = createContext<Workspace>(null!);
export const useWorkspace = () => useContext(WorkspaceContext);
export const useStore = () => useWorkspace().store;

/** The answer about the run on show. It is asked for again when the question changes. */
export function useAnswer<Name extends keyof AllQuestions>(question: Question<Name> | false) {
  const store = useStore();
  return useLoaded(question && ((asking) => store.ask<Name>(question, asking)), [
    store,
    JSON.stringify(question),
  ]);
}

/** A signal that lives as long as its holder: a Store for one run, or the Workspace. */
export function kept<Value>(
  holder: { kept: Map<string, Signal> },
  name: string,
  first: () => Value,
): Signal<Value> {
  if (!holder.kept.has(name)) holder.kept.set(name, signal(first()));
  return holder.kept.get(name)!;
}
