/** The Graph view: one function's dataflow or, if that is large, the part around the selection. */

import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Graph } from "../../answers.ts";
import { usersOf } from "../../explorer/ir/arguments.ts";
import { functionOf, printedAs } from "../../explorer/ir/ops.ts";
import { mainOps } from "../../explorer/state/selection.ts";
import { kept, useStore } from "../../explorer/state/workspace.ts";
import { useViewActions, type SceneProps, type View } from "../../explorer/view.ts";
import { IconButton, Select } from "../../ui/controls.tsx";
import { download } from "../../ui/files.ts";
import { Progress } from "../../ui/loading.tsx";
import { plural } from "../../ui/words.ts";
import { useDrawing } from "./drawing.ts";
import { PanZoom } from "./panzoom.ts";
import { light, pictureOf } from "./picture.ts";
import "./graph.css";

/** The least scales to start from. A smaller one is worth it, to see both sweeps. */
const READABLE = 0.8;
const BOTH_SWEEPS = 0.6;
const LAYOUTS = [
  ["sweeps", "Sweeps side by side"],
  ["flow", "Top to bottom"],
] as const;

export const view: View = { title: "Graph", tab: 40, key: "g", overlays: () => true, Content };

function Content({ scene }: SceneProps) {
  const store = useStore();
  const { code, entry, argument } = scene;
  const { isLive } = store.host;
  /** The function that the user picked while nothing was selected. */
  const chosen = kept(store, "function", () => "");
  /** Until the user picks one, each graph has the layout that suits it. */
  const layout = kept<Graph["layout"] | "">(store, "layout", () => "");
  const op = argument.length ? -1 : printedAs(code, scene.op);
  const near = argument.length
    ? [...usersOf(code, argument), scene.op]
    : [op, ...mainOps(scene, code)];
  const centre = printedAs(code, near.find((one) => one > 0) ?? -1);
  const named = Object.keys(code.functions)
    .map(Number)
    .find((one) => code.functions[one] === chosen.value);
  const root = centre > 0 ? functionOf(code, centre) : (named ?? -1);
  const [loaded, drawAfresh] = useDrawing(scene, root, centre, layout.value);
  const graph = loaded.value;

  const viewport = useRef<HTMLDivElement>(null);
  const picture = useMemo(() => new PanZoom(), []);
  picture.onClick = (target) => {
    const node = target.closest<SVGElement>("[data-op]");
    if (!node || !graph) return;
    const { op: clicked, value } = node.dataset;
    const picked = value ? store.atValue(scene, Number(value)) : store.at(Number(clicked));
    if (isLive && node.matches(".cut")) drawAfresh(picked);
    store.selection.set(picked);
    // An offline page cannot lay out the inside of a group.
    if (!isLive && node.matches(".group")) store.view.value = "code";
  };
  useLayoutEffect(() => picture.attach(viewport.current!), []);
  const drawn = useRef<Graph | null>(null);
  useLayoutEffect(() => {
    if (!graph) return;
    const isFresh = drawn.current !== graph;
    if (isFresh) picture.show(pictureOf((drawn.current = graph).svg));
    const part = light(viewport.current!, op, scene);
    const least = graph.collapsed ? 0 : graph.layout === "sweeps" ? BOTH_SWEEPS : READABLE;
    picture.reveal(part, isFresh ? least : null);
  }, [graph, scene]);
  const zoomIn = () => picture.zoom(1.25);
  const zoomOut = () => picture.zoom(0.8);
  const fit = () => picture.fit();
  useViewActions({ keys: { "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: fit } });

  function showFunction(name: string) {
    chosen.value = name;
    drawAfresh(null);
    store.selection.set(null);
  }

  const save = () => download(`${store.summary.stem}-${entry.id}.svg`, graph!.svg);
  const shown = loaded.latest;
  const functions = Object.values(code.functions).map((name) => [name, `@${name}`] as const);
  const name = (graph && code.functions[graph.function]) ?? "";
  const isUndrawn = !isLive && graph && op > 0 && op !== graph.function && !graph.ops.includes(op);
  return (
    <div class="irl-column" aria-busy={loaded.isPending}>
      <div ref={viewport} class="irl-viewport" hidden={!!loaded.error} />
      <div class="irl-floating irl-top">
        {functions.length > 1 && (
          <Select label="Function" value={name} options={functions} onChange={showFunction} />
        )}
        {shown?.hasSweeps && (
          <Select
            label="Layout"
            value={shown.layout}
            options={LAYOUTS}
            onChange={(one) => ([layout.value, chosen.value] = [one, name])}
          />
        )}
      </div>
      <div class="irl-floating irl-bottom">
        <span class="irl-counts">
          {!!graph?.leftOut && (
            <span title="A dashed node has more neighbours">
              {plural(graph.leftOut, "more node")} further off
            </span>
          )}
          {!!graph?.leftOut && isLive && (
            <button onClick={() => showFunction(name)}>Collapse</button>
          )}
          {graph?.collapsed && (
            <span>Collapsed: click a group to {isLive ? "open it" : "see its code"}</span>
          )}
          {isUndrawn && <span>This page has no drawing of the selected op</span>}
        </span>
        <span class="irl-buttons">
          <IconButton icon="minus" title="Zoom out (−)" onClick={zoomOut} />
          <IconButton icon="plus" title="Zoom in (+)" onClick={zoomIn} />
          <IconButton icon="fit" title="Fit (0)" onClick={fit} />
          <IconButton icon="save" title="Download as SVG" disabled={!graph} onClick={save} />
        </span>
      </div>
      <Progress of={loaded} doing="Laying out the graph" floats />
    </div>
  );
}
