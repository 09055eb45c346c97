/** The pipeline as the user has left it, which may be ahead of the kernel. */

import { signal } from "@preact/signals";
import type { StepRow } from "../../answers.ts";
import type { Store } from "../state/store.ts";
import type { Workspace } from "../state/workspace.ts";

/** A `typed` step may be a bare name, to be given its usual options. */
export type Step = StepRow & { typed?: boolean };
type Drafted = { steps: Step[]; leftOut: string[] };

export class PipelineDraft {
  /** Null while the kernel's own pipeline is the latest. */
  readonly ahead = signal<Drafted | null>(null);
  #workspace;
  #sending: Promise<boolean> | null = null;

  constructor(workspace: Pick<Workspace, "inTurn" | "make" | "store">) {
    this.#workspace = workspace;
  }

  /** Changes that come faster than the passes run are sent as one. Says whether all were made. */
  change(pipeline: Drafted) {
    this.ahead.value = pipeline;
    const { store } = this.#workspace;
    return (this.#sending ??= this.#workspace.inTurn(() => this.#sendAll(store)));
  }

  async #sendAll(store: Store) {
    let [sent, isMade]: [Drafted | null, boolean] = [null, true];
    while (isMade && sent !== this.ahead.value) {
      sent = this.ahead.value!;
      const steps = sent.steps.map((step) => ({ ...step, patterns: [] }));
      isMade = await this.#workspace.make(["rearrange", steps, sent.leftOut], store);
      store = this.#workspace.store;
      await store.ask(["pipeline"]).catch(() => {}); // So the list never goes back.
    }
    [this.#sending, this.ahead.value] = [null, null];
    return isMade;
  }
}
