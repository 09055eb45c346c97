/** What outlives the run on show: the change that is being made, and what is being compared. */

import { messageOf } from "../../common/dom.js";

/** @import { Store } from "../store.js" */

export class Workbench extends EventTarget {
  /** @type {{activity: string, stop: AbortController} | null} */
  pending = null;
  /** Why the last change was not made. */
  error = "";
  /** Whether the pass list is being edited. */
  editsPipeline = false;
  /** @type {string | null} the id of the branch that Compare sets beside the one on show */
  against = null;

  /** @param {Store} store  of the run on show; each run gets a new one */
  constructor(store) {
    super();
    this.store = store;
  }

  get branches() {
    return this.store.summary.workbench?.branches ?? [];
  }

  get shown() {
    return this.branches.find(({ id }) => id === this.store.summary.workbench?.shown);
  }

  /** @param {Store} store */
  attach(store) {
    this.store = store;
    store.watch(() => this.store === store && this.dispatchEvent(new Event("change")));
  }

  /** @param {() => unknown} listener  called whenever the store on show changes */
  watch(listener) {
    this.addEventListener("change", listener);
  }

  /**
   * Make or amend an experiment, or go to another. Only going elsewhere waits for an earlier
   * change: the others are about the run on show, which that change replaces.
   * @param {string} action
   * @param {unknown[]} details
   * @returns {Promise<boolean>} whether it was made
   */
  async change(action, ...details) {
    while (this.pending && action === "switch")
      await new Promise((resolve) => setTimeout(resolve, 50));
    if (this.pending) {
      this.error = "Another change was still being made.";
      this.store.changed();
      return false;
    }
    const pending = { activity: "Working", stop: new AbortController() };
    [this.pending, this.error] = [pending, ""];
    try {
      const made = this.store.host.change([action, ...details], pending.stop.signal, (activity) => {
        pending.activity = activity;
        this.store.changed();
      });
      this.store.changed();
      await made;
      return true;
    } catch (error) {
      if (!pending.stop.signal.aborted) this.error = messageOf(error);
      return false;
    } finally {
      this.pending = null;
      this.store.changed();
    }
  }

  togglePipeline = () => {
    this.editsPipeline = !this.editsPipeline && this.store.host.live;
    this.store.changed();
  };
}
