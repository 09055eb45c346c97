/** The AD view: the user's source, the module before AD and the module after it. */

import { useRef } from "preact/hooks";
import { stageBeforeAd } from "../../explorer/inspector/op.tsx";
import { isDerivative, isForwardMode } from "../../explorer/ir/ops.ts";
import type { Rows } from "../../explorer/lines/rows.tsx";
import { SourcePane, type Tally } from "../../explorer/lines/source_pane.tsx";
import type { Scene } from "../../explorer/state/store.ts";
import { kept, useWorkspace } from "../../explorer/state/workspace.ts";
import { useViewActions, type SceneProps, type View } from "../../explorer/view.ts";
import { Segments } from "../../ui/controls.tsx";
import { Progress, useLoaded } from "../../ui/loading.tsx";
import { ModulePane } from "./module_pane.tsx";
import { Rules } from "./rules.tsx";
import "./ad.css";

const TITLES = ["Before AD", "After AD"];
/** By the least width in pixels, so that the source has 80 characters and a module about 60. */
const LAYOUTS = [
  [1560, "three-across"],
  [1140, "source-beside"],
  [840, "source-above"],
  [0, "one-module"],
] as const;

export const view: View = {
  title: "AD",
  tab: 20,
  key: "x",
  display: "terse",
  overlays: ({ dependsOn }) => dependsOn !== "step",
  needsRoom: true,
  isOffered: ({ summary }) => summary.landmarks.before !== null,
  Content,
};

/** What one step changed says nothing here. */
const withoutChanges = (scene: Scene) => ({
  ...scene,
  marked: scene.marked.filter(({ overlay }) => overlay.dependsOn !== "step"),
});

function tallies([before, after]: Scene[]): Tally[] {
  if (!after) return [{ scene: before, title: "ops" }];
  const [primal, added] = isForwardMode(after.code) ? ["pri", "tan"] : ["fwd", "rev"];
  return [
    { scene: before, title: "ops" },
    { scene: after, title: primal, colour: "teal", counts: (op) => !isDerivative(after.code, op) },
    { scene: after, title: added, colour: "violet", counts: (op) => isDerivative(after.code, op) },
  ];
}

function Content({ scene }: SceneProps) {
  const { store, panes } = useWorkspace();
  const current = useRef<Rows>(null);
  const [{ landmarks, failure }, { id }] = [store.summary, scene.entry];
  // The stage on show takes its own side, and the other side stays as it is.
  const pair = kept<string[]>(store, "AD pair", () => []).value;
  if (!pair.includes(id) || (pair.length < 2 && landmarks.after)) {
    const ids = scene.code.roles ? [stageBeforeAd(store, scene), id] : [id, landmarks.after];
    pair.splice(0, 2, ...ids.filter((one) => one !== null));
  }
  const load = () =>
    Promise.all(
      pair.map(async (one) => withoutChanges(one === id ? scene : await store.sceneOf(one, scene))),
    );
  const loaded = useLoaded(load, [scene, String(pair)]);
  useViewActions({ keys: { "ctrl+a": () => current.current?.markAll() } });

  const scenes = loaded.latest;
  if (!scenes || loaded.error) return <Progress of={loaded} doing="Loading" floats />;
  const [, layout] = LAYOUTS.find(([least]) => panes.viewWidth.value >= least)!;
  const side = scenes[1]?.entry.id === id ? 1 : 0;
  const hasOne = layout === "one-module" || scenes.length < 2;
  const choices = scenes.map(({ entry }, at) => ({
    label: TITLES[at],
    isOn: at === side,
    act: () => store.go(entry.id),
  }));
  const switcher = scenes.length > 1 && hasOne && <Segments of={choices} />;
  return (
    <div class="irl-ad" data-layout={layout} aria-busy={loaded.isPending}>
      <SourcePane
        scene={scenes[hasOne ? side : 0]}
        tallies={tallies(scenes).filter((one) => !hasOne || one.scene === scenes[side])}
      />
      <div class="irl-modules">
        <div>
          {scenes.map(
            (one, at) =>
              (!hasOne || at === side) && (
                <ModulePane
                  key={`${store.key} ${at}`}
                  scene={one}
                  title={TITLES[at]}
                  switcher={switcher}
                  current={at === side ? current : undefined}
                />
              ),
          )}
        </div>
        {scenes[1] ? (
          <Rules after={scenes[1]} />
        ) : (
          <p class="irl-rules irl-muted">
            There is no module after AD{failure && `: ${failure.name} ${failure.status}`}.
          </p>
        )}
      </div>
    </div>
  );
}
