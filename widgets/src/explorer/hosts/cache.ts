/** The latest answers. Those who ask the same question share it, until the last has withdrawn. */

import type { Asking } from "../../kernel/requests.ts";

const MOST_ANSWERS = 150;

type Entry = { answer: Promise<any>; stop: AbortController; askers: Set<Asking> };

export class AnswerCache {
  #entries = new Map<string, Entry>();

  get<Answer>(key: string, asking: Asking, fetch: (asking: Asking) => Promise<Answer>) {
    const entry = this.#entries.get(key) ?? this.#start(key, fetch);
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    if (this.#entries.size > MOST_ANSWERS) this.#entries.delete([...this.#entries.keys()][0]);
    return new Promise<Answer>((resolve, reject) => {
      const own = { ...asking };
      own.signal?.throwIfAborted();
      entry.askers.add(own);
      entry.answer.then(resolve, reject).finally(() => entry.askers.delete(own));
      own.signal?.addEventListener("abort", () => {
        if (!entry.askers.delete(own)) return;
        reject(own.signal?.reason);
        // Later, since a view that is drawn again may ask the same at once.
        setTimeout(() => entry.askers.size || entry.stop.abort());
      });
    });
  }

  forget(keys: RegExp) {
    for (const key of this.#entries.keys()) if (keys.test(key)) this.#entries.delete(key);
  }

  #start(key: string, fetch: (asking: Asking) => Promise<unknown>) {
    const [stop, askers] = [new AbortController(), new Set<Asking>()];
    const tell = (activity: string) => askers.forEach((asker) => asker.tell?.(activity));
    const entry = { answer: fetch({ signal: stop.signal, tell }), stop, askers };
    entry.answer.catch(() => this.#entries.get(key) === entry && this.#entries.delete(key));
    return entry;
  }
}
