/** The Cause view, as one story: the fault, its cause, the small module, the repair, the report. */

import type { ComponentChild } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Document } from "../../explorer/document/document.tsx";
import { allIsWell, Covered, Evidence, Headline } from "../../explorer/frame/findings.tsx";
import { RepairButton, TaskButton } from "../../explorer/frame/task.tsx";
import { useAnswer, useStore } from "../../explorer/state/workspace.ts";
import type { View } from "../../explorer/view.ts";
import { numbered, Select, type Children } from "../../ui/controls.tsx";
import { classes } from "../../ui/words.ts";
import "./cause.css";

export const view: View = { title: "Cause", tab: 70, Content };
/** The same story, scrolled to its repair. */
export const repair: View = { title: "Repair", tab: { modeOf: "cause" }, Content };

/** What each step's button will do. */
const PROMISES: Record<string, string> = {
  Cause: "Bisect finds the guilty pass, pattern and rewrite, and tries workarounds.",
  "Small module": "Reduce shrinks the module while it still shows this fault.",
  Repair: "Repair removes each fault by the smallest change that does it, and verifies the result.",
  Report: "Report downloads a bug report, with a script that reproduces the fault.",
};

type StepProps = Children & { title: string; action: ComponentChild; isDone: boolean };

/** Until it is done, a step says what its button will do. An offline page has no buttons. */
function Step({ title, action, isDone, children }: StepProps) {
  if (!useStore().host.isLive && !isDone) return null;
  return (
    <section class={classes("story-step", isDone && "done")} aria-label={title}>
      <div class="irl-section-head">
        <h3>{title}</h3>
        {action}
      </div>
      {isDone ? children : <p class="irl-muted">{PROMISES[title]}</p>}
    </section>
  );
}

function Content() {
  const store = useStore();
  const story = useRef<HTMLDivElement>(null);
  const [{ finding }, { findings, repairs }] = [store, store.summary];
  const [index, progress] = [findings.indexOf(finding!), finding?.progress];
  const found = useAnswer(!!progress && ["case", index, progress]);
  const repaired = useAnswer(repairs > 0 && ["repaired", repairs]);
  const { cause, reduced, workarounds = [], report } = found.value ?? {};
  useLayoutEffect(() => {
    const step = story.current?.querySelector<HTMLElement>("[aria-label=Repair]");
    if (step && store.view.value === "repair") story.current!.scrollTop = step.offsetTop - 8;
  }, [repaired.value, found.value]);

  const error = found.error ?? repaired.error;
  const task = (name: string) => <TaskButton task={name} about={[index]} />;
  const choice = findings.length > 1 && (
    <Select
      label="Finding"
      value={index}
      onChange={(at) => store.showFinding(findings[at])}
      options={numbered(findings.map(({ kind }, at) => `${at + 1} of ${findings.length}: ${kind}`))}
    />
  );
  return (
    <div
      ref={story}
      class="irl-document irl-cause"
      tabIndex={0}
      aria-busy={found.isPending || repaired.isPending}
    >
      <Step title="Fault" action={choice} isDone>
        <p>{finding ? <Headline finding={finding} /> : allIsWell(store)}</p>
        {finding?.excerpt && <code>{finding.excerpt}</code>}
        {(finding?.detail || !!finding?.below.length) && (
          <details>
            <summary>Details</summary>
            <Evidence finding={finding} />
          </details>
        )}
        {!finding && <Covered />}
        {error && <p class="irl-error">{error}</p>}
      </Step>
      {finding?.followable && (
        <>
          <Step title="Cause" isDone={!!cause} action={task("bisect")}>
            {cause && (
              <Document section={{ ...cause, blocks: [...cause.blocks, ...workarounds] }} />
            )}
          </Step>
          <Step title="Small module" isDone={!!reduced} action={task("reduce")}>
            {reduced && <Document section={{ ...reduced, title: "" }} />}
          </Step>
        </>
      )}
      {store.host.isLive && (
        <Step title="Repair" isDone={!!repaired.value} action={<RepairButton />}>
          {repaired.value && <Document section={repaired.value} />}
        </Step>
      )}
      {finding?.followable && (
        <Step title="Report" isDone={!!report} action={task("report")}>
          <p>{report}</p>
        </Step>
      )}
    </div>
  );
}
