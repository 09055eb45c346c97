/** The Diff view: the stage on show against the one before it, or against any other. */

import { useMemo } from "preact/hooks";
import { DiffRows, SplitOption } from "../../explorer/lines/diff_rows.tsx";
import { useStore } from "../../explorer/state/workspace.ts";
import type { SceneProps, View } from "../../explorer/view.ts";
import { Progress, useLoaded } from "../../ui/loading.tsx";
import { Against } from "./against.tsx";

export const view: View = {
  title: "Diff",
  tab: 30,
  key: "d",
  display: "full",
  needsRoom: true,
  overlays: ({ paints }) => paints === "edge" || paints === "dim",
  Options: SplitOption,
  Content,
};

function Content({ scene }: SceneProps) {
  const store = useStore();
  const { entry } = scene;
  const against = store.against.value ?? entry.previous;
  const old = store.entry(against ?? entry.id);
  const loaded = useLoaded(async () => {
    const [left, diff] = await Promise.all([
      store.sceneOf(old.id, scene),
      store.ask(["diff", old.base, entry.base]),
    ]);
    return { diff, sides: [left, scene] };
  }, [scene, old.id]);
  const shown = !loaded.error && loaded.latest;
  const { id, name } = shown ? shown.sides[1].entry : entry;
  const caption = (
    <>
      <Against />
      <span class="irl-muted irl-cut">
        → {id} {name}
      </span>
    </>
  );
  // While the next diff is on its way, the last one is not drawn again.
  const whenSame = against ? undefined : "This is the input; pick a stage to compare it with.";
  const rows = useMemo(
    () =>
      shown && (
        <DiffRows {...shown} whenSame={whenSame}>
          {caption}
        </DiffRows>
      ),
    [shown],
  );
  return (
    <div class="irl-column" aria-busy={loaded.isPending}>
      {rows || <div class="irl-banner">{caption}</div>}
      {loaded.error && <Progress of={loaded} floats />}
    </div>
  );
}
