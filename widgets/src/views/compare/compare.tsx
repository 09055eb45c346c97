/** A mode of Diff: the run on show beside another, step by step, and where they first part. */

import { useState } from "preact/hooks";
import type { Aligned, Branch } from "../../answers.ts";
import { DiffRows, SplitOption, unselectable } from "../../explorer/lines/diff_rows.tsx";
import { SideList } from "../../explorer/passes/side_list.tsx";
import { useAnswer, useStore, useWorkspace } from "../../explorer/state/workspace.ts";
import type { View } from "../../explorer/view.ts";
import { Segments } from "../../ui/controls.tsx";
import { Sign } from "../../ui/icon.tsx";
import { Progress } from "../../ui/loading.tsx";
import { classes } from "../../ui/words.ts";
import { Against, otherRun } from "../diff/against.tsx";
import "./compare.css";

const NO_OTHER = "There is no second run. Edit a stage (E) or the passes (Shift+E) to get one.";

export const view: View = {
  title: "Compare",
  tab: { modeOf: "diff" },
  display: "full",
  needsRoom: true,
  Options: SplitOption,
  Content,
};

function Content() {
  const other = otherRun(useWorkspace());
  const { key } = useStore();
  if (!other) return <p class="irl-remark">{NO_OTHER}</p>;
  return <Comparison key={`${key} ${other.key}`} other={other} />;
}

const sideOf = ([step, , ops, hasFailed]: Aligned["sides"][number]) => (
  <span class="irl-half" title={step}>
    <span class="irl-name">{step}</span>
    {step &&
      (hasFailed ? (
        <Sign of="error" title="It fails here" />
      ) : (
        <span class="irl-ops">{ops.toLocaleString("en")}</span>
      ))}
  </span>
);

function Comparison({ other }: { other: Branch }) {
  const { shown } = useWorkspace();
  const [picked, pick] = useState<number | null>(null);
  const [showsIdle, setShowsIdle] = useState(false);
  const [runsBoth, setRunsBoth] = useState(false);
  const compared = useAnswer(["compared", other.key]);
  const { rows = [], parting = null, summary } = compared.value ?? {};
  const inValues = useAnswer(runsBoth && ["compared_values", other.key]);
  const chosen = picked ?? inValues.value?.row ?? parting ?? rows.length - 1;
  const texts = useAnswer(chosen >= 0 && ["compared_row", other.key, chosen]);

  function findInValues() {
    setRunsBoth(true);
    pick(null);
  }

  // Steps that change nothing on either side are left out at first.
  const listed = rows.flatMap(({ isIdle }, at) =>
    showsIdle || !isIdle || [0, chosen, parting].includes(at) ? [at] : [],
  );
  const [up, down] = [-1, 1].map((by) => () => pick(listed[listed.indexOf(chosen) + by] ?? chosen));
  const [a, b] = rows[chosen]?.sides.map(([, stage]) => stage) ?? [];
  const caption = (
    <>
      <b>A</b>
      <Against />
      <span class="irl-cut" title={shown?.about}>
        {a !== undefined && `stage ${a} `}→ <b>B</b> {shown?.name}
        {b !== undefined && `, stage ${b}`}
      </span>
    </>
  );
  const finders = [
    { label: "in text", act: parting !== null && (() => pick(parting)) },
    { label: "in values", title: "Runs both", act: rows.length > 0 && findInValues },
  ];
  const head = [<span class="irl-muted">First difference</span>, <Segments of={finders} />];
  const keys = { arrowup: up, arrowleft: up, arrowdown: down, arrowright: down };
  return (
    <div class="irl-column" aria-busy={texts.isPending}>
      <SideList label="Steps of both runs" chosen={chosen} head={head}>
        <div class="irl-pass irl-later">
          <b class="irl-half">A</b>
          <span class="irl-verified" />
          <b class="irl-half">B</b>
        </div>
        {listed.map((at) => {
          const { sides, differs } = rows[at];
          return (
            <div key={at} class="irl-pass" aria-current={at === chosen} onClick={() => pick(at)}>
              {sideOf(sides[0])}
              <span
                class={classes("verified", differs ? "warning" : "muted")}
                title={differs ? "The modules differ" : "The same module"}
              >
                {differs ? "≠" : "="}
              </span>
              {sideOf(sides[1])}
            </div>
          );
        })}
        {listed.length < rows.length && (
          <button class="irl-pass irl-folded" onClick={() => setShowsIdle(true)}>
            {rows.length - listed.length} that change nothing
          </button>
        )}
      </SideList>
      {texts.latest ? (
        <DiffRows {...unselectable(texts.latest)} keys={keys}>
          {caption}
        </DiffRows>
      ) : (
        <div class="irl-banner">{caption}</div>
      )}
      <div class="irl-verdicts" tabIndex={0}>
        {summary && <p>{summary}</p>}
        {inValues.value && <p>{inValues.value.words}</p>}
        <Progress of={compared} />
        <Progress of={inValues} />
      </div>
      {texts.error && <Progress of={texts} floats />}
    </div>
  );
}
