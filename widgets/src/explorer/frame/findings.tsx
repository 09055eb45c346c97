/** The drawer of findings. A click on one selects its op, and its evidence shows on request. */

import { useState } from "preact/hooks";
import type { ShownFinding } from "../../answers.ts";
import { Icon } from "../../ui/icon.tsx";
import { classes } from "../../ui/words.ts";
import { Below } from "../document/document.tsx";
import { FirstRows } from "../inspector/parts.tsx";
import type { Store } from "../state/store.ts";
import { useStore, useWorkspace } from "../state/workspace.ts";

/** What to say when there is no finding. */
export function allIsWell({ summary, host }: Store) {
  if (summary.state === "running") return "Findings appear when the run ends.";
  if (summary.state === "broken") return `irlens could not check this run: ${summary.error}`;
  if (summary.verified)
    return "Every stage that was run agrees with its reference, on every input that was tried.";
  return `Compiling showed no fault. Values were not checked${host.isLive ? "; Verify does that" : ""}.`;
}

function isSelected(store: Store, { stage, at }: ShownFinding) {
  const scene = store.scene.value;
  if (stage === null || !scene) return false;
  return (
    store.entry(String(stage)).base === scene.entry.base &&
    Math.max(at, 0) === Math.max(scene.op, 0)
  );
}

export function showNextFinding(store: Store) {
  const placed = store.summary.findings.filter(({ stage }) => stage !== null);
  const here = placed.findIndex((one) => one === store.finding && isSelected(store, one));
  if (placed.length) store.showFinding(placed[(here + 1) % placed.length]);
}

export function Findings() {
  const store = useStore();
  const { findings, state } = store.summary;
  return (
    <section class="irl-findings" aria-label="Findings" tabIndex={0}>
      <FirstRows
        items={findings}
        first={100}
        row={(finding) => <Row key={finding.message} finding={finding} />}
      />
      {!findings.length && (
        <p class={state === "broken" ? "irl-error" : "irl-muted"}>{allIsWell(store)}</p>
      )}
      <Covered />
    </section>
  );
}

function Row({ finding }: { finding: ShownFinding }) {
  const { store, panes } = useWorkspace();
  const [isDetailed, setDetailed] = useState(false);

  function showCause() {
    store.showFinding(finding);
    [store.view.value, panes.drawer.value] = ["cause", null];
  }

  return (
    <div class="irl-finding" aria-current={isSelected(store, finding)}>
      <button class="irl-finding-main" onClick={() => store.showFinding(finding)}>
        <Headline finding={finding} />
      </button>
      {(finding.detail || finding.below.length > 0) && (
        <button aria-expanded={isDetailed} onClick={() => setDetailed(!isDetailed)}>
          Details
        </button>
      )}
      {finding.followable && <button onClick={showCause}>Find the cause</button>}
      {isDetailed && <Evidence finding={finding} />}
    </div>
  );
}

export const Headline = ({ finding: { severity, kind, message } }: { finding: ShownFinding }) => (
  <>
    <span class={classes("kind", severity)} title={severity}>
      <Icon name={severity} />
      {kind}
    </span>{" "}
    {message}
  </>
);

export const Evidence = ({ finding: { below, detail } }: { finding: ShownFinding }) => (
  <div class="irl-evidence">
    <Below lines={below} />
    {detail && <pre>{detail}</pre>}
  </div>
);

/** Open if there is no finding to read instead. */
export function Covered() {
  const { covered, findings } = useStore().summary;
  if (!covered.length) return null;
  return (
    <details class="irl-covered" open={findings.every(({ severity }) => severity === "note")}>
      <summary>What Verify checked</summary>
      <ul>
        {covered.map((words) => (
          <li>{words}</li>
        ))}
      </ul>
    </details>
  );
}
