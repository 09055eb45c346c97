/** Name, on demand, the patterns behind a step's rewrites. */

import { useState } from "preact/hooks";
import type { Fired } from "../../answers.ts";
import type { Asking } from "../../kernel/requests.ts";
import { Progress, useLoaded } from "../../ui/loading.tsx";
import type { Store } from "../state/store.ts";
import { kept, useStore } from "../state/workspace.ts";

const EVERY_REWRITE = 1_000_000;

export const firedIn = (store: Store, step: string) =>
  kept<Fired | null>(store, `fired ${step}`, () => null);

export function PatternNames({ id }: { id: string }) {
  const store = useStore();
  const [isAsked, setAsked] = useState(false);
  const fired = firedIn(store, id);
  async function name(asking: Asking) {
    store.stages.open(id, await store.ask(["inner", Number(id), EVERY_REWRITE], asking));
    fired.value = await store.ask(["fired", Number(id), EVERY_REWRITE], asking);
  }
  const naming = useLoaded(isAsked && name, []);

  function goToNext(pattern: string, { names }: Fired) {
    const [outer, inner = -1] = store.stage.value.split(".");
    const next = names.indexOf(pattern, outer === id ? Number(inner) + 1 : 0);
    store.go(`${id}.${next < 0 ? names.indexOf(pattern) : next}`);
  }

  if (
    !store.host.isLive ||
    (store.summary.stages[Number(id)] ?? store.summary.failure)?.name !== "patterns"
  )
    return null;
  if (!fired.value)
    return isAsked ? (
      <Progress of={naming} />
    ) : (
      <p>
        <button onClick={() => setAsked(true)}>Name the patterns</button>
      </p>
    );
  return fired.value.counts.map(([pattern, count]) => (
    <button
      class="irl-pass irl-sum"
      title={`${pattern}: go to its next rewrite`}
      onClick={() => goToNext(pattern, fired.value!)}
    >
      <span class="irl-index">{count}×</span>
      <span class="irl-name">{pattern}</span>
    </button>
  ));
}
