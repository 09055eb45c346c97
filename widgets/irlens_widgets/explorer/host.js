/** The host in a notebook: questions go to the kernel, and the position is kept in traits. */

import { mount } from "./explorer.js";

/** @import { Host, Position } from "./types.js" */

/**
 * The part of anywidget's model that is used here.
 * @typedef {object} Model
 * @property {(name: string) => any} get
 * @property {(name: string, value: unknown) => void} set
 * @property {() => void} save_changes
 * @property {(message: object) => void} send
 * @property {(event: string, listener: (message?: any) => void) => void} on
 */

const BUSY_AFTER_MS = 700;
const CACHED_ANSWERS = 150;

/**
 * @param {Model} model
 * @returns {Host}
 */
function kernelHost(model) {
  const events = new EventTarget();
  /** @param {string} name */
  const emit = (name) => events.dispatchEvent(new Event(name));
  /** @type {Map<string, Promise<any>>} */
  const cache = new Map();
  /** @type {Map<string, {resolve: (answer: any) => void, reject: (error: Error) => void}>} */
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

  model.on("msg:custom", (message) => {
    unheard.delete(message.id);
    setBusy(false);
    if (message.type === "heard") return;
    const asker = waiting.get(message.id);
    waiting.delete(message.id);
    if (message.type === "answer") asker?.resolve(message.answer);
    else asker?.reject(new Error(message.error));
  });
  model.on("change:_summary", () => {
    // Graphs show findings and cases go by their position, so new findings outdate both.
    const { length } = model.get("_summary").findings;
    const stale = findings !== length;
    findings = length;
    for (const key of cache.keys()) if (stale && /^\["(graph|case)"/.test(key)) cache.delete(key);
    emit("summary");
  });
  for (const trait of ["stage", "view", "op"]) {
    model.on(`change:${trait}`, () => {
      // Later, so that all the traits of one message have arrived.
      if (!reporting) queueMicrotask(() => emit(trait === "op" ? "selection" : "position"));
    });
  }

  /** @type {(question: unknown[], signal?: AbortSignal) => Promise<any>} */
  const send = (question, signal) =>
    new Promise((resolve, reject) => {
      const id = Math.random().toString(36).slice(2);
      waiting.set(id, { resolve, reject });
      unheard.add(id);
      model.send({ type: "ask", id, question });
      setTimeout(() => unheard.has(id) && setBusy(true), BUSY_AFTER_MS);
      signal?.addEventListener("abort", () => {
        if (!waiting.delete(id)) return;
        cache.delete(JSON.stringify(question));
        model.send({ type: "withdraw", id });
        reject(signal.reason);
      });
    });

  return {
    live: true,
    prefersSplit: () => model.get("_split"),
    events,
    summary: () => model.get("_summary"),
    busy: () => busy,
    stop: () => model.send({ type: "stop" }),
    start: (task, ...about) => model.send({ type: "start", task, about }),
    cancel: () => model.send({ type: "cancel" }),
    position: () => ({
      stage: model.get("stage"),
      op: model.get("op") === null ? -1 : model.get("op") + 1,
      view: model.get("view"),
    }),
    /** @param {Position} position */
    report({ stage, op, view }) {
      reporting = true;
      model.set("stage", stage);
      model.set("op", op > 0 ? op - 1 : null);
      model.set("view", view);
      model.save_changes();
      reporting = false;
    },
    ask(question, signal) {
      const key = JSON.stringify(question);
      const preloaded = model.get("_preloaded")[key];
      const answer =
        cache.get(key) ?? (preloaded ? Promise.resolve(preloaded) : send(question, signal));
      cache.delete(key);
      cache.set(key, answer);
      answer.catch(() => cache.get(key) === answer && cache.delete(key));
      if (cache.size > CACHED_ANSWERS) cache.delete([...cache.keys()][0]);
      return answer;
    },
  };
}

/** @param {{model: Model, el: HTMLElement}} context */
export function render({ model, el }) {
  return mount(el, kernelHost(model));
}
