/** What each pass did to the selected op. */

import { useLoaded } from "../../ui/loading.tsx";
import { short } from "../../ui/words.ts";
import { history, type At } from "../state/lineage.ts";
import { useStore } from "../state/workspace.ts";
import type { SceneProps } from "../view.ts";
import { Link, Part } from "./parts.tsx";

export function History({ scene, at }: SceneProps & { at: At }) {
  const store = useStore();
  const [outer, inner] = at.stage.split(".");
  const stages =
    inner === undefined ? store.summary.stages : store.stages.opened.value[outer]?.stages;
  const last = stages?.at(-1)?.id ?? at.stage;
  const { value: events, error } = useLoaded(() => history(store, at, last), [last]);
  return (
    <Part title="History">
      <div class="irl-history">
        {!events && (
          <p class={error ? "irl-error" : "irl-muted"}>
            {error ?? "Following it through the passes…"}
          </p>
        )}
        {events?.map(({ stage, op, what }) => (
          <Link
            name={`${stage} ${store.entry(stage).name}`}
            note={short(what)}
            isCurrent={stage === scene.entry.base}
            go={() => (op < 0 ? store.go(stage) : store.jump(op, stage))}
          />
        ))}
      </div>
    </Part>
  );
}
