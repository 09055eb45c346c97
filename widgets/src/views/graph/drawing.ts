/** Laying out takes a while, so a drawing stays for as long as it holds what is selected. */

import { useRef, useState } from "preact/hooks";
import type { Graph } from "../../answers.ts";
import type { Picked } from "../../explorer/state/selection.ts";
import type { Scene } from "../../explorer/state/store.ts";
import { useStore } from "../../explorer/state/workspace.ts";
import { useLoaded } from "../../ui/loading.tsx";

type Wanted = { subject: string; root: number; centre: number; graph?: Graph };

/** Of the function `root`, around the op `centre`. Also gives what asks for a new one all the same. */
export function useDrawing(
  scene: Scene,
  root: number,
  centre: number,
  layout: Graph["layout"] | "",
) {
  const { key, ask, host, overlays, input, summary } = useStore();
  const toggled = overlays.toggled.value;
  const about = [toggled.length ? input.value : -1, layout, ...toggled] as const;
  const subject = `${key} ${scene.entry.id} ${summary.findings.length} ${summary.profiles} ${about}`;
  const wanted = useRef<Wanted | null>(null);
  const [afresh, setAfresh] = useState<Picked[]>([]);
  if (afresh[0] === scene.picked) [wanted.current, afresh.length] = [null, 0];

  const holds = ({ function: own, ops }: Graph) =>
    (root < 0 || root === own) &&
    (!host.isLive || centre < 0 || centre === root || ops.includes(centre));
  const old = wanted.current?.subject === subject ? wanted.current : null;
  const fits =
    old && ((old.root === root && old.centre === centre) || (old.graph && holds(old.graph)));
  const asked = (wanted.current = fits ? old : { subject, root, centre });
  const loaded = useLoaded(
    (asking) => ask(["graph", scene.entry.id, root, centre, ...about], asking),
    [asked],
  );
  asked.graph = loaded.value;
  return [loaded, (once: Picked) => setAfresh([once])] as const;
}
