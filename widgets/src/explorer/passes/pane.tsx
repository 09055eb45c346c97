/** The pane at the left: the pass list, the pipeline's editor, or a list of the view's own. */

import { useCallback } from "preact/hooks";
import { IconButton } from "../../ui/controls.tsx";
import { Icon } from "../../ui/icon.tsx";
import { classes } from "../../ui/words.ts";
import { Divider } from "../frame/divider.tsx";
import { useWorkspace } from "../state/workspace.ts";
import { PassList } from "./list.tsx";
import { PipelineEditor } from "./pipeline.tsx";
import { Player } from "./player.tsx";
import "./passes.css";

/** In pixels. A narrower list leaves out each pass's time. */
const WIDE_FOR_TIMES = 232;

export function PassPane() {
  const { store, panes } = useWorkspace();
  const [isEditing, isTaken] = [panes.editsPipeline.value, panes.isSideTaken.value];
  const hold = useCallback((element: HTMLElement | null) => void (panes.side.value = element), []);
  const list = isTaken ? <div ref={hold} class="irl-side" /> : <PassList />;
  if (!panes.showsPasses) {
    const { id, name } = store.entry(store.stage.value);
    return (
      <button
        class="irl-rail"
        title="Show the passes ([)"

        onClick={panes.togglePasses}
      >
        <Icon name="right" />
        <span>
          Passes · {id} {name}
        </span>
      </button>
    );
  }
  return (
    <div class={classes("passes", panes.size("passes") < WIDE_FOR_TIMES && "narrow")}>
      <div class="irl-pass-head">
        <IconButton icon="left" title="Fold the passes ([)" onClick={panes.togglePasses} />
        <b>Passes</b>
        {!isEditing && !isTaken && <Player />}
        {isEditing && <button onClick={panes.togglePipeline}>Done</button>}
      </div>
      {isEditing ? <PipelineEditor /> : list}
      <Divider pane="passes" />
    </div>
  );
}
