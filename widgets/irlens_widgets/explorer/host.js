/** The host in a notebook: questions go to the kernel, and the position is kept in traits. */

import { BUSY_AFTER_MS, GONE, kernelLine } from "../common/kernel.js";
import { mount } from "./explorer.js";
import { taskRequests } from "./requests.js";

/** @import { Model } from "../common/kernel.js" */
/** @import { Host, Position, Tell } from "./types.js" */

const CACHED_ANSWERS = 150;

/**
 * @param {Model} model
 * @param {HTMLElement} el
 * @returns {() => Host} gives the host of the run on show
 */
function kernelHosts(model, el) {
  /** @returns {number} */
  const onShow = () => model.get("_summary").workbench.key;
  let branch = onShow();
  let events = new EventTarget();
  /** @param {string} name */
  const emit = (name) => events.dispatchEvent(new Event(name));
  /** @type {Map<string, Promise<any>>} */
  const cache = new Map();
  /** @type {Map<string, {resolve: (answer: any) => void, reject: (error: Error) => void,
   *   tell?: Tell}>} */
  const waiting = new Map();
  /** @type {Set<string>} */
  const unheard = new Set();
  let findings = 0;
  let busy = false;
  let reporting = false;

  /** @param {boolean} now */
  function setBusy(now) {
    if (busy === now) return;
    busy = now;
    emit("busy");
  }

  const kernel = kernelLine(model, el, () => {
    unheard.clear();
    setBusy(false);
    for (const asker of waiting.values()) asker.reject(new Error(GONE));
    waiting.clear();
    emit("summary");
  });
  const tasks = taskRequests(
    (message) => kernel.send({ ...message, branch }),
    () => emit("summary"),
  );
  const summary = () => tasks.amend(model.get("_summary"), kernel.isGone());

  model.on("msg:custom", (message) => {
    unheard.delete(message.id);
    setBusy(false);
    if (message.type === "heard") return;
    const asker = waiting.get(message.id);
    if (message.type === "progress") return asker?.tell?.(message.activity);
    waiting.delete(message.id);
    if (message.type === "answer") asker?.resolve(message.answer);
    else asker?.reject(new Error(message.error));
  });
  model.on("change:_summary", () => {
    // Graphs show findings and cases go by their position, so new findings outdate both.
    const { length } = model.get("_summary").findings;
    const stale = findings !== length || branch !== onShow();
    findings = length;
    for (const key of cache.keys())
      if (stale && /^\[\d+,"(graph|case)"/.test(key)) cache.delete(key);
    if (branch === onShow()) return emit("summary");
    const old = events;
    [branch, events] = [onShow(), new EventTarget()];
    old.dispatchEvent(new Event("replaced"));
  });
  for (const trait of ["stage", "view", "op"]) {
    model.on(`change:${trait}`, () => {
      // Later, so that all the traits of one message have arrived.
      if (!reporting) queueMicrotask(() => emit(trait === "op" ? "selection" : "position"));
    });
  }

  /**
   * @param {{type: "ask" | "change", branch: number, question: unknown[]}} message
   * @param {AbortSignal} [signal]
   * @param {Tell} [tell]
   * @returns {Promise<any>}
   */
  const send = (message, signal, tell) =>
    new Promise((resolve, reject) => {
      if (kernel.isGone()) return reject(new Error(GONE));
      const id = Math.random().toString(36).slice(2);
      waiting.set(id, { resolve, reject, tell });
      unheard.add(id);
      kernel.send({ ...message, id });
      setTimeout(() => unheard.has(id) && setBusy(true), BUSY_AFTER_MS);
      signal?.addEventListener("abort", () => {
        if (!waiting.delete(id)) return;
        cache.delete(JSON.stringify([message.branch, ...message.question]));
        kernel.send({ type: "withdraw", id });
        reject(signal.reason);
      });
    });

  /** @type {(own: number, ownEvents: EventTarget) => Host} */
  const hostOf = (own, ownEvents) => ({
    live: true,
    prefersSplit: () => model.get("_split"),
    events: ownEvents,
    summary,
    busy: () => busy,
    stop: tasks.stop,
    start: tasks.start,
    cancel: () => tasks.cancel(summary().task?.name ?? ""),
    position: () => ({
      stage: model.get("stage"),
      op: model.get("op") === null ? -1 : model.get("op") + 1,
      view: model.get("view"),
    }),
    /** @param {Position} position */
    report({ stage, op, view }) {
      if (ownEvents !== events) return;
      reporting = true;
      model.set("stage", stage);
      model.set("op", op > 0 ? op - 1 : null);
      model.set("view", view);
      kernel.saveChanges();
      reporting = false;
    },
    ask(question, signal, tell) {
      const key = JSON.stringify([own, ...question]);
      const preloaded = model.get("_preloaded")[key];
      const answer =
        cache.get(key) ??
        (preloaded
          ? Promise.resolve(preloaded)
          : send({ type: "ask", branch: own, question }, signal, tell));
      cache.delete(key);
      cache.set(key, answer);
      answer.catch(() => cache.get(key) === answer && cache.delete(key));
      if (cache.size > CACHED_ANSWERS) cache.delete([...cache.keys()][0]);
      return answer;
    },
    change: (question, signal, tell) =>
      send({ type: "change", branch: own, question }, signal, tell),
  });
  return () => hostOf(branch, events);
}

/** @param {{model: Model, el: HTMLElement}} context */
export function render({ model, el }) {
  return mount(el, kernelHosts(model, el));
}
