/** What Diff and its modes set the run on show against: a stage, another run, or other releases. */

import { batch } from "@preact/signals";
import { useStore, useWorkspace, type Workspace } from "../../explorer/state/workspace.ts";
import { Select } from "../../ui/controls.tsx";

/** The run that the user chose, else the one that the cell named, else any. */
export function otherRun({ runs, shown, against, workbench }: Workspace) {
  const others = runs.filter((run) => run !== shown);
  return others.find(({ id }) => id === (against.value ?? workbench?.against)) ?? others.at(0);
}

export function Against() {
  const workspace = useWorkspace();
  const store = useStore();
  const view = store.view.value;
  const options = [
    ...workspace.runs
      .filter((run) => run !== workspace.shown)
      .map(({ id, name }) => [`run ${id}`, `run: ${name}`] as const),
    ...(store.host.isLive ? [["releases", "other releases of Enzyme"] as const] : []),
    ["", "previous stage"] as const,
    ...store.stages.order().map(({ id, name }) => [id, `${id} ${name}`] as const),
  ];
  const choose = (choice: string) =>
    batch(() => {
      const isRun = choice.startsWith("run ");
      store.view.value = isRun ? "compare" : choice === "releases" ? choice : "diff";
      if (isRun) workspace.against.value = choice.slice(4);
      else if (choice !== "releases") store.against.value = choice || null;
    });
  const value =
    view === "compare"
      ? `run ${otherRun(workspace)?.id}`
      : view === "releases"
        ? view
        : (store.against.value ?? "");
  return <Select label="Compare with" value={value} options={options} onChange={choose} />;
}
