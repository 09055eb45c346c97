/** Long work behind a button, from the click until the kernel's own account of it takes over. */

import { signal } from "@preact/signals";
import type { Task } from "../../answers.ts";
import { downloadFile } from "../../ui/files.ts";
import { messageOf } from "../../ui/words.ts";
import type { Store } from "./store.ts";

export class Tasks {
  /** What only the browser knows. */
  #own = signal<Task | null>(null);
  #starting: AbortController | null = null;
  /** The number of the file that a task started here will make. */
  #awaitedFile = -1;
  #store;

  constructor(store: Store) {
    this.#store = store;
  }

  get current() {
    return this.#own.value ?? this.#store.summary.task;
  }

  get canStart() {
    const { host, summary } = this.#store;
    return summary.state === "done" && !this.current?.activity && !host.gone.value;
  }

  /** `about` is the position of a finding, a loop or a line, or the name of a run. */
  async start(name: string, ...about: (number | string)[]) {
    const { host, key, summary } = this.#store;
    const { signal } = (this.#starting = new AbortController());
    this.#awaitedFile = name === "report" || name === "page" ? summary.filesMade + 1 : -1;
    await this.#show(
      name,
      "Starting",
      async () => {
        await host
          .change(["start", key, name, ...about], { signal })
          .finally(() => (this.#starting = null));
        if (signal.aborted) await host.change(["cancel", key]);
      },
      signal,
    );
  }

  cancel() {
    const { host, key } = this.#store;
    if (this.#starting) this.#starting.abort();
    else this.#show(this.current?.name ?? "", "Stopping", () => host.change(["cancel", key]));
  }

  /** Hand over the file that a task was started for, once it has been made. */
  deliver(filesMade: number) {
    if (filesMade !== this.#awaitedFile) return;
    this.#awaitedFile = -1;
    this.#store.ask(["file", filesMade]).then(downloadFile, this.#store.complain);
  }

  async #show(name: string, activity: string, work: () => Promise<void>, signal?: AbortSignal) {
    const mine: Task = (this.#own.value = { name, state: "waiting", activity, error: null });
    let ending: Task | null = null;
    try {
      await work();
    } catch (error) {
      ending = {
        name,
        state: signal?.aborted ? "cancelled" : "failed",
        activity: null,
        error: messageOf(error),
      };
    }
    if (this.#own.peek() === mine) this.#own.value = ending;
  }
}
