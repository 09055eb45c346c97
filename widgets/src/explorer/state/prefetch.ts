/** Fetch stages before the user steps to them. */

import type { StageEntry } from "../../answers.ts";
import type { Store } from "./store.ts";

/** In ops. A smaller stage arrives at once, and session/preparing.py leaves a larger one unread. */
const [LARGE, HUGE] = [1000, 50_000];
/** An op takes about 200 bytes, and the cache of answers must hold them all. */
const [MOST_OPS, MOST_STAGES] = [100_000, 24];

const isLarge = ({ ops }: StageEntry) => ops >= LARGE && ops < HUGE;

/** The stage's neighbours, and then the large stages, the nearest first. */
export function worthFetching({ stages }: Pick<Store, "stages">, id: string) {
  const near = [stages.neighbour(id, 1), stages.entry(id), stages.neighbour(id, -1)];
  const distinct = stages.order().filter((entry) => entry.id === entry.base);
  const here = distinct.findIndex((entry) => entry.id === stages.entry(id).base);
  const distance = (entry: StageEntry) => Math.abs(distinct.indexOf(entry) - here - 0.1);
  const large = distinct.filter(isLarge).sort((a, b) => distance(a) - distance(b));
  let ops = 0;
  const far = large.slice(0, MOST_STAGES).filter((entry) => (ops += entry.ops) <= MOST_OPS);
  return [...new Set([...near, ...far])].filter((entry) => entry !== undefined);
}

/** One stage at a time, so that a question of the user's finds the kernel free. */
export async function prefetch(store: Store, id: string, signal: AbortSignal) {
  for (const entry of worthFetching(store, id)) {
    if (signal.aborted) return;
    await store.ask(["code", entry.base]);
    if (entry.previous && !entry.changed) continue;
    await Promise.all([
      entry.previous && store.ask(["links", entry.base]),
      (isLarge(entry) || store.view.peek() === "diff") && fetchDiff(store, entry),
    ]);
  }
}

/** All that its diff against the stage before it needs, besides its own code. */
export function fetchDiff(store: Store, { id, base, previous }: StageEntry) {
  const old = store.entry(previous ?? id).base;
  return Promise.all([store.ask(["code", old]), store.ask(["diff", old, base])]);
}
