/** What the inspector says of activity: the path through the selection, or why it has none. */

import type { Activity as Paths } from "../../answers.ts";
import { useLoaded } from "../../ui/loading.tsx";
import { item, short } from "../../ui/words.ts";
import type { Scene } from "../state/store.ts";
import { useStore } from "../state/workspace.ts";
import type { SceneProps } from "../view.ts";
import { FirstRows, Link, OpLinks, Part, ValueLinks } from "./parts.tsx";

/** Of a long path, so many steps are shown at each end and on each side of the selection. */
const NEAR = 3;

/** Only a module that AD gets has them. */
export function usePaths({ entry }: Scene, isWanted = true) {
  const store = useStore();
  const load = async () => (await store.ask(["activity", entry.base])).paths;
  return useLoaded(isWanted && store.goesToAd(entry) && load, [store, entry.base]);
}

export function IdleArguments({ scene }: SceneProps) {
  return (
    <ValueLinks title="Zero derivative" scene={scene} values={usePaths(scene).value?.idle ?? []} />
  );
}

export function Activity({ scene }: SceneProps) {
  const { value: paths, error } = usePaths(scene);
  return (
    <Part title="Activity">
      {error && <p class="irl-muted">Activity is not known. {error}</p>}
      {paths && about(scene, paths)}
    </Part>
  );
}

function about(scene: Scene, paths: Paths) {
  const { code, op, argument } = scene;
  const values = argument.length ? argument : code.results[op];
  const linked = values.find((value) => value in paths.linkOf);
  if (linked !== undefined) return <Path scene={scene} paths={paths} here={paths.linkOf[linked]} />;
  if (argument.length)
    return (
      paths.idle.includes(argument[0]) && <p>It reaches no result, so its derivative is zero.</p>
    );
  const [reason, isActive] = [item(paths.reasons, op), item(paths.active, op)];
  if (!reason || !(isActive || values.length)) return null;
  const [text, blocker] = reason;
  return (
    <>
      <p>{isActive ? `active, ${text}` : `inactive: ${text}`}</p>
      <OpLinks scene={scene} ops={blocker > 0 && blocker !== op ? [blocker] : []} />
    </>
  );
}

function Path({
  scene,
  paths: { links, results },
  here,
}: SceneProps & { paths: Paths; here: number }) {
  const store = useStore();
  const { code } = scene;
  const { names, labels, ops } = code.values;
  const path: number[] = [];
  for (let at = here; at >= 0; at = links[at][1]) path.push(at);
  const centre = path.reverse().length - 1;
  for (let at = links[here][2]; at >= 0; at = links[at][2]) path.push(at);

  function row(link: number) {
    const [value] = links[link];
    const [op, name] = [ops[value], short(item(code.names, ops[value]))];
    const note = code.results[op].includes(value)
      ? [name, item(code.sources, op)?.[0]].filter(Boolean).join(" · ")
      : (labels[value] ?? `into ${op in code.functions ? `@${code.functions[op]}` : name}`);
    return (
      <Link
        name={names[value] || "unnamed"}
        note={note}
        isCurrent={link === here}
        go={() => store.selection.jump(store.atValue(scene, value))}
      />
    );
  }

  /** The steps of one half of the path, with its middle folded. */
  function half(steps: number[]) {
    if (steps.length <= 2 * NEAR + 1) return steps.map(row);
    return [
      steps.slice(0, NEAR).map(row),
      <FirstRows items={steps.slice(NEAR, -NEAR)} row={row} first={0} />,
      steps.slice(-NEAR).map(row),
    ];
  }

  const [start] = links[path[0]];
  return (
    <>
      <p>
        active, through <code>{labels[start] ?? names[start]}</code>
      </p>
      <div class="irl-path">
        {half(path.slice(0, centre))}
        {half(path.slice(centre))}
      </div>
      <p class="irl-muted">returned as result {results[path[path.length - 1]]}</p>
    </>
  );
}
