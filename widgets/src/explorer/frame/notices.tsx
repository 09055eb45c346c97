/** What floats over the view: waits and errors in its middle, and how work ended in its corner. */

import { useLayoutEffect, useState } from "preact/hooks";
import type { Task } from "../../answers.ts";
import { IconButton } from "../../ui/controls.tsx";
import { Sign, Spinner } from "../../ui/icon.tsx";
import { classes } from "../../ui/words.ts";
import { useStore, useWorkspace } from "../state/workspace.ts";
import { Running, titleOf } from "./task.tsx";

const BUSY = "Kernel busy: this appears when the running cell ends.";

export function Status() {
  const workspace = useWorkspace();
  const store = useStore();
  const pending = workspace.pending.value;
  const error = store.error.value;
  const { isBusy, isLive } = store.host;
  const stop = pending?.stop ?? store.wait.value;
  if (error)
    return (
      <div class="irl-status" role="alert">
        <span>{error}</span>
        {isLive && <button onClick={() => store.retry()}>Try again</button>}
        <IconButton icon="close" title="Close" onClick={() => (store.error.value = "")} />
      </div>
    );
  const isWaiting = stop || store.isLoading.value;
  if (!isWaiting && !isBusy.value) return null;
  // frame.css shows one that is "behind" only while the view waits for something.
  return (
    <div class={classes("status", !isWaiting && "behind")} role="status">
      {isWaiting && <Spinner />}
      <span>{isBusy.value ? BUSY : (pending?.activity ?? "Loading")}</span>
      {stop && <button onClick={() => stop.abort()}>Cancel</button>}
    </div>
  );
}

const notice = (kind: "error" | "note", look: string, words: string, dismiss: () => void) => (
  <div class={classes("toast", look)} role="status">
    <Sign of={kind} />
    <span class="irl-activity">{words}</span>
    <IconButton icon="close" title="Dismiss" onClick={dismiss} />
  </div>
);

function ending(task: Task | null, gone: string) {
  if (gone) return `${task?.activity ? `${titleOf(task)} did not finish. ` : ""}${gone}`;
  if (!task || task.activity || task.state === "done") return "";
  return task.state === "cancelled"
    ? `${titleOf(task)} was cancelled.`
    : `${titleOf(task)} failed: ${task.error}`;
}

export function Notices() {
  const { store, refusal, taskButtons } = useWorkspace();
  const [task, gone] = [store.tasks.current, store.host.gone.value];
  const words = ending(task, gone);
  const kind = !gone && task?.state === "cancelled" ? "note" : "error";
  const refused = `Nothing was changed. ${refusal.value}`;
  const [dismissed, dismiss] = useState("");
  useLayoutEffect(() => dismiss(""), [words]);
  return (
    <div class="irl-toasts">
      {task?.activity && !gone && !taskButtons.value.includes(task.name) && (
        <div class="irl-toast">
          <Running task={task} />
        </div>
      )}
      {words && words !== dismissed && notice(kind, "task", words, () => dismiss(words))}
      {/* Its result is on the screen, so only a screen reader needs this. */}
      {task?.state === "done" && !gone && (
        <span class="irl-task irl-unseen" role="status">
          {titleOf(task)} finished.
        </span>
      )}
      {refusal.value && notice("error", "refusal", refused, () => (refusal.value = ""))}
    </div>
  );
}
