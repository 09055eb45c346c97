/**
 * Requests to the kernel. Each ends in an answer or an error, although any message may be lost and
 * the kernel may be busy with a cell. common/replies.py is the other half.
 */

import { signal } from "@preact/signals";

export type Reply = { version: number } & (
  | { type: "heard"; id: string }
  | { type: "progress"; id: string; activity: string }
  | { type: "answer"; id: string; answer: unknown }
  | { type: "error"; id: string; error: string }
  | { type: "status"; unknown: string[] }
);

/** What a widget draws. It `isActive` while the kernel has more to publish. */
export type Published<State> = { state: State; version: number; isActive: boolean };

/** How to withdraw a request, and who hears what the kernel is doing about it. */
export type Asking = { signal?: AbortSignal; tell?: (activity: string) => void };

type Waiting = Asking & {
  question: unknown[];
  isHeard: boolean;
  resolve: (answer: any) => void;
  reject: (error: Error) => void;
};

const TICK_MS = 500;
/** In ticks: how often to ask after work that the kernel has begun, and after a busy kernel. */
const WHILE_WORKING = 4;
const WHILE_BUSY = 8;
/** In characters. Jupyter drops a message of over 10 MB without a word. */
const LONGEST_PART = 1_000_000;

const newId = () => Math.random().toString(36).slice(2);

export class Requests<State> {
  readonly published;
  /** Whether something waits for a kernel that does not answer, as while it runs a cell. */
  readonly isBusy = signal(false);
  /** Why no request can be answered any more, or "". */
  readonly gone = signal("");
  #send;
  #waiting = new Map<string, Waiting>();
  /** The latest version that the kernel is known to have published, and who waits to see it. */
  #latest = 0;
  #behind: (() => void)[] = [];
  #ticks = 0;
  /** How many ticks ago the first message went that is still unanswered, or -1. */
  #silence = -1;
  #timer: ReturnType<typeof setInterval>;

  constructor(send: (message: object) => void, first: Published<State>) {
    this.#send = send;
    this.published = signal(first);
    this.#timer = setInterval(() => this.#tick(), TICK_MS);
  }

  get state() {
    return this.published.value.state;
  }

  /** For a question that changes nothing. A withdrawal ends it at once. */
  ask<Answer>(question: unknown[], asking: Asking = {}): Promise<Answer> {
    return this.#request(question, asking, true);
  }

  /**
   * For a change. It is held back while the kernel is busy, so that it can still be withdrawn.
   * Once it is sent, only the kernel says how it ended, and then its state has arrived too.
   */
  async change(question: unknown[], asking: Asking = {}) {
    if (asking.signal) await this.ask(["ready"], asking);
    await this.#request(question, asking, false);
    if (this.#isBehind()) await new Promise<void>((resolve) => this.#behind.push(resolve));
  }

  take(published: Published<State>) {
    if (published.version > this.published.peek().version) this.published.value = published;
    if (!this.#isBehind()) for (const resolve of this.#behind.splice(0)) resolve();
  }

  hear(reply: Reply) {
    this.#latest = Math.max(this.#latest, reply.version);
    if (reply.type === "heard" || reply.type === "status") {
      this.#silence = -1;
      this.isBusy.value = false;
    }
    if (reply.type === "status") return reply.unknown.forEach((id) => this.#post(id));
    const asker = this.#waiting.get(reply.id);
    if (!asker) return;
    asker.isHeard = true;
    if (reply.type === "progress") asker.tell?.(reply.activity);
    if (reply.type === "answer") asker.resolve(reply.answer);
    if (reply.type === "error") asker.reject(new Error(reply.error));
    if (reply.type === "answer" || reply.type === "error") this.#waiting.delete(reply.id);
  }

  /** End every request, now and later, with these words. */
  close(why: string) {
    clearInterval(this.#timer);
    this.gone.value = why;
    this.isBusy.value = false;
    for (const { reject } of this.#waiting.values()) reject(new Error(why));
    this.#waiting.clear();
    for (const resolve of this.#behind.splice(0)) resolve();
  }

  #isBehind = () => !this.gone.peek() && this.published.peek().version < this.#latest;

  async #request<Answer>(question: unknown[], asking: Asking, endsAtOnce: boolean) {
    const text = JSON.stringify(question);
    const short = text.length > LONGEST_PART ? await this.#sendInParts(text, asking) : question;
    asking.signal?.throwIfAborted();
    if (this.gone.peek()) throw new Error(this.gone.peek());
    return new Promise<Answer>((resolve, reject) => {
      const id = newId();
      this.#waiting.set(id, { ...asking, question: short, isHeard: false, resolve, reject });
      this.#post(id);
      asking.signal?.addEventListener("abort", () => {
        if (!this.#waiting.has(id)) return;
        if (endsAtOnce && this.#waiting.delete(id)) reject(asking.signal?.reason);
        this.ask(["withdraw", id]).catch(() => {}); // With no kernel there is nothing to stop.
      });
    });
  }

  /** Gives the request that stands for the whole. */
  async #sendInParts(text: string, asking: Asking): Promise<unknown[]> {
    const whole = newId();
    // Escaping may double a part. No part ends inside a pair of surrogates.
    for (let [start, index] = [0, 0]; start < text.length; index++) {
      let end = start + LONGEST_PART / 2 - 100;
      if (!text.slice(start, end).isWellFormed()) end++;
      await this.ask(["part", whole, index, text.slice(start, end)], asking);
      start = end;
    }
    return ["join", whole];
  }

  #post(id: string) {
    const asker = this.#waiting.get(id);
    if (!asker) return;
    asker.isHeard = false;
    this.#speak({ type: "request", id, question: asker.question });
  }

  #speak(message: object) {
    this.#silence = Math.max(this.#silence, 0);
    this.#send(message);
  }

  #tick() {
    const { version, isActive } = this.published.peek();
    const askers = [...this.#waiting.values()];
    this.#ticks++;
    if (this.#silence >= 0) this.#silence++;
    this.isBusy.value = askers.length > 0 && this.#silence > 2;
    const isUrgent = this.#isBehind() || askers.some(({ isHeard }) => !isHeard);
    if (!isUrgent && !isActive && !askers.length) return;
    const every = this.#silence > 4 ? WHILE_BUSY : isUrgent ? 1 : WHILE_WORKING;
    if (this.#ticks % every === 0)
      this.#speak({ type: "poll", version, waiting: [...this.#waiting.keys()] });
  }
}
