/** The bottom row: a finding and the selection, each in one line that opens into a drawer. */

import { Icon, Sign } from "../../ui/icon.tsx";
import { classes } from "../../ui/words.ts";
import { Brief } from "../inspector/brief.tsx";
import { useWorkspace } from "../state/workspace.ts";
import { allIsWell } from "./findings.tsx";

export function Foot() {
  const { store, panes } = useWorkspace();
  const { finding, summary } = store;
  const scene = store.scene.value;
  const isOpen = panes.drawer.value === "findings";
  const others = summary.findings.length - 1;

  function toggleFindings() {
    panes.drawer.value = isOpen ? null : "findings";
    if (finding && !isOpen) store.showFinding(finding);
  }

  const words = finding?.message ?? allIsWell(store);
  const isWell = !finding && summary.state === "done";
  const brief = summary.verified ? "Verify found no fault." : "Values were not checked.";
  return (
    <div class="irl-foot">
      <button
        class="irl-foot-finding"
        title={words}
        aria-expanded={isOpen}
        onClick={toggleFindings}
      >
        {finding && <Sign of={finding.severity} />}
        <span class={classes("cut", !finding && (summary.state === "broken" ? "error" : "muted"))}>
          {isWell ? brief : words}
        </span>
        {others > 0 && <span class="irl-tag">+{others}</span>}
        <Icon name={isOpen ? "down" : "up"} />
      </button>
      <button
        class="irl-foot-selection"
        title="Inspector (])"
        aria-expanded={panes.showsInspector}
        onClick={panes.toggleInspector}
      >
        <span class="irl-cut">{scene ? <Brief scene={scene} /> : "Inspector"}</span>
        <Icon name={panes.showsInspector ? "down" : "up"} />
      </button>
    </div>
  );
}
