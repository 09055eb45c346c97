/** A button that starts long work, and then shows its progress and Cancel. */

import { useLayoutEffect } from "preact/hooks";
import type { Task } from "../../answers.ts";
import { BUSY } from "../../kernel/model.ts";
import type { Children } from "../../ui/controls.tsx";
import { Spinner } from "../../ui/icon.tsx";
import { capital } from "../../ui/words.ts";
import { useStore, useWorkspace } from "../state/workspace.ts";

export const titleOf = ({ name }: Task) => (name.endsWith("page") ? "Export" : capital(name));

type Props = Children & {
  task: string;
  title?: string;
  about?: (number | string)[];
  onStart?: () => void;
};

export function TaskButton({ task, title, about = [], onStart, children }: Props) {
  const {
    store: { tasks, host },
    taskButtons,
  } = useWorkspace();
  useLayoutEffect(() => {
    taskButtons.value = [...taskButtons.value, task];
    return () =>
      void (taskButtons.value = taskButtons.value.toSpliced(taskButtons.value.indexOf(task), 1));
  }, [task]);
  if (!host.isLive) return null;
  const { current } = tasks;
  if (current?.name === task && current.activity && !host.gone.value)
    return <Running task={current} />;
  function start() {
    tasks.start(task, ...about);
    onStart?.();
  }
  return (
    <button title={title} disabled={!tasks.canStart} onClick={start}>
      {children ?? capital(task)}
    </button>
  );
}

export function RepairButton() {
  const { view } = useStore();
  const title = "Remove each fault by the smallest change, and verify the result";
  return <TaskButton task="repair" title={title} onStart={() => (view.value = "repair")} />;
}

export function Running({ task }: { task: Task }) {
  const { tasks, host } = useStore();
  const words = `${titleOf(task)}: ${host.isBusy.value ? BUSY : task.activity}`;
  return (
    <span class="irl-task irl-running" role="status" title={words}>
      <Spinner />
      <span class="irl-cut">{words}</span>
      <button onClick={() => tasks.cancel()}>Cancel</button>
    </span>
  );
}
