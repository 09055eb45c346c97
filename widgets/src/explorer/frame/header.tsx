/** The top row: which run is on show, the jumps to its main stages, how it went, and what to do. */

import type { Summary } from "../../answers.ts";
import { Button, CopyButton, IconButton, Segments } from "../../ui/controls.tsx";
import { download } from "../../ui/files.ts";
import { Icon, Spinner } from "../../ui/icon.tsx";
import { Hint, Menu } from "../../ui/menu.tsx";
import { classes, plural } from "../../ui/words.ts";
import { useStore, useWorkspace } from "../state/workspace.ts";
import { RunMenu } from "./runs.tsx";
import { RepairButton, TaskButton } from "./task.tsx";

export const JUMPS: [landmark: keyof Summary["landmarks"], label: string, key: string][] = [
  ["input", "Input", "Home"],
  ["before", "Before AD", "B"],
  ["after", "After AD", "A"],
  ["final", "Final", "End"],
];

const EXPORTS = [
  ["report", "Bug report (.zip)", "The first error, bisected and reduced, with a script"],
  ["page", "Offline page (.html)", "This explorer, for someone with nothing installed"],
];

export function Header({ root }: { root: HTMLElement }) {
  const store = useStore();
  const { landmarks } = store.summary;
  const jumps = JUMPS.map(([mark, label, key]) => {
    const id = landmarks[mark];
    const title = id === null ? "This run has no such stage" : `Stage ${id} (${key})`;
    return {
      label,
      title,
      isOn: id === store.stage.value,
      act: id !== null && (() => store.go(id)),
    };
  });
  const toggleFullScreen = () =>
    document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen();
  return (
    <div class="irl-header">
      <RunMenu />
      <Segments of={jumps} />
      <span class="irl-actions">
        <span class="irl-verdict" role="status">
          <Verdict />
        </span>
        <TaskButton task="verify" title="Run the stages and compare their values" />
        <RepairButton />
        <span class="irl-buttons">
          <Menu label="More" icon="more">
            <More />
          </Menu>
          <IconButton icon="expand" title="Full screen" onClick={toggleFullScreen} />
        </span>
      </span>
    </div>
  );
}

function Verdict() {
  const { summary, host, key, complain } = useStore();
  if (summary.state === "running") {
    const canStop = summary.pending.length > 0 && !summary.failure;
    return (
      <>
        <span class="irl-chip">
          <Spinner />
          <span class="irl-if-wide">{canStop ? "Running" : "Checking"}</span>
        </span>
        {canStop && (
          <button onClick={() => host.change(["stop", key]).catch(complain)}>Stop</button>
        )}
      </>
    );
  }
  if (summary.state === "broken") return <span class="irl-chip irl-error">Not checked</span>;
  // Findings come with the worst first. The bottom row counts them all.
  const worst = summary.findings[0]?.severity;
  const count = summary.findings.filter(({ severity }) => severity === worst).length;
  const words = worst ? plural(count, worst) : summary.verified ? "Verified" : "Compiles";
  return (
    <span class={classes("chip", worst ?? (summary.verified ? "good" : "muted"))} title={words}>
      <Icon name={worst ?? "check"} />
      {worst && count}
      <span class="irl-if-wide">{words.replace(/^\d+/, "")}</span>
    </span>
  );
}

function More() {
  const { store, panes } = useWorkspace();
  const { tasks, stage, summary, complain } = store;
  const text = async () => (await store.ask(["text", store.entry(stage.value).base])).text;
  const save = () =>
    text().then((content) => download(`${summary.stem}-${stage.value}.mlir`, content), complain);
  return (
    <>
      {store.host.isLive &&
        EXPORTS.map(([task, label, title]) => (
          <Button act={tasks.canStart && (() => tasks.start(task))} {...{ label, title }} />
        ))}
      <button onClick={save}>Download this stage (.mlir)</button>
      <CopyButton text={text} onError={complain}>
        Copy this stage
      </CopyButton>
      <hr />
      <button onClick={() => (panes.showsKeys.value = true)}>
        Keys <Hint>?</Hint>
      </button>
    </>
  );
}
