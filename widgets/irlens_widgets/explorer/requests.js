/** Start, Cancel and Stop, from the click until the kernel's own account of the task takes over. */

import { BUSY_AFTER_MS, GONE } from "../common/kernel.js";

/** @import { Summary, Task } from "./types.js" */

const WAITS = "for the kernel, which is busy with a cell";

/**
 * @param {(message: object) => void} send
 * @param {() => void} changed
 */
export function taskRequests(send, changed) {
  /** @type {{id: string, type: string, name: string, late: boolean} | null} the last one made */
  let last = null;
  /** Whether the kernel has yet to hear of the task itself. */
  let unstarted = false;

  /** @type {(type: string, name: string, more?: object) => void} */
  function request(type, name, more) {
    const made = { id: Math.random().toString(36).slice(2), type, name, late: false };
    last = made;
    send({ type, id: made.id, ...more });
    changed();
    setTimeout(() => {
      made.late = true;
      if (last === made) changed();
    }, BUSY_AFTER_MS);
  }

  /** @type {(request: {type: string, name: string, late: boolean}) => Task} */
  function unheard({ type, name, late }) {
    if (type === "cancel" && unstarted)
      return { name, state: "cancelled", activity: null, error: null };
    const activity = {
      start: late ? `Waiting ${WAITS}` : "Starting",
      stop: late ? `Waiting ${WAITS}` : "Stopping",
      cancel: late ? `Cancel is waiting ${WAITS}` : "Stopping",
    }[type];
    return {
      name,
      state: type === "start" ? "waiting" : "stopping",
      activity: activity ?? "",
      error: null,
    };
  }

  return {
    /** @type {(task: string, ...about: (string | number)[]) => void} */
    start(task, ...about) {
      unstarted = true;
      request("start", task, { task, about });
    },
    /** @param {string} name  of the task on show */
    cancel: (name) => request("cancel", name),
    stop: () => request("stop", "stop"),

    /**
     * The kernel's summary, with what only the browser knows. Buttons that start a task are off
     * while there is an `activity`, so a kernel that is gone has one.
     * @type {(summary: Summary & {heard: string}, isGone: boolean) => Summary}
     */
    amend(summary, isGone) {
      if (summary.heard === last?.id) [last, unstarted] = [null, false];
      const task = last ? unheard(last) : summary.task;
      if (!isGone) return { ...summary, task };
      const name = task?.activity ? task.name : "";
      const lost = { ...summary, task: { name, state: "gone", activity: GONE, error: null } };
      if (summary.state !== "running") return lost;
      return { ...lost, state: "broken", error: "the kernel went away before it ended." };
    },
  };
}
