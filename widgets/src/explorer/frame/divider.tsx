/** The edge of a pane, by which the mouse or the arrow keys resize it. */

import { followDrag } from "../../ui/drag.ts";
import { SMALLEST, type Sized } from "../state/panes.ts";
import { useWorkspace } from "../state/workspace.ts";

const KEY_STEP = 24;
/** The direction in which each pane grows, across and down. */
const GROWTH = { passes: [1, 0], inspector: [-1, 0], drawer: [0, -1] };
const ARROWS: Record<string, number[]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export function Divider({ pane }: { pane: Sized }) {
  const { panes } = useWorkspace();
  const size = panes.size(pane);
  const along = ([x, y]: number[]) => x * GROWTH[pane][0] + y * GROWTH[pane][1];

  const drag = (down: PointerEvent) =>
    followDrag(down, (x, y) => panes.resize(pane, size + along([x, y])));

  function press(event: KeyboardEvent) {
    const by = along(ARROWS[event.key] ?? [0, 0]);
    if (!by) return;
    event.preventDefault();
    panes.resize(pane, size + by * KEY_STEP);
  }

  return (
    <div
      class={`irl-divider irl-for-${pane}`}
      role="separator"
      tabIndex={0}
      title="Drag to resize; double-click to reset"
      aria-label={`Resize the ${pane}`}
      aria-orientation={pane === "drawer" ? "horizontal" : "vertical"}
      aria-valuemin={SMALLEST}
      aria-valuenow={size}
      aria-valuemax={Math.max(size, panes.width.value)}
      onPointerDown={drag}
      onKeyDown={press}
      onDblClick={() => panes.resize(pane)}
    />
  );
}
