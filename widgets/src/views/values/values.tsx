/** The Values view: the range of every op for one input, and the selected op's elements. */

import { useState } from "preact/hooks";
import type { Spot } from "../../answers.ts";
import { resultName } from "../../explorer/ir/ops.ts";
import { Rows } from "../../explorer/lines/rows.tsx";
import { useAnswer, useStore } from "../../explorer/state/workspace.ts";
import type { SceneProps, View } from "../../explorer/view.ts";
import { Button, numbered, Select } from "../../ui/controls.tsx";
import { Icon } from "../../ui/icon.tsx";
import { Progress } from "../../ui/loading.tsx";
import { classes, item, short } from "../../ui/words.ts";
import { Elements, placeIn } from "./elements.tsx";
import "./values.css";

const NO_VALUE =
  "No value here: this op has no result, did not run, or is inside a kernel, a reduction, a loop's condition or a batched function.";

export const view: View = {
  title: "Values",
  tab: 50,
  key: "v",
  isOffered: ({ host }) => host.isLive,
  Content,
};

function Content({ scene }: SceneProps) {
  const store = useStore();
  const { code, entry, op } = scene;
  const input = store.input.value;
  const loaded = useAnswer(["values", entry.base, input]);
  /** What was said about an op that a button led to. */
  const [said, say] = useState({ about: "", text: "" });
  const values = loaded.value;
  const inputs = loaded.latest && (
    <Select
      label="Input"
      value={Math.min(input, loaded.latest.inputs.length - 1)}
      options={numbered(loaded.latest.inputs)}
      onChange={(at) => (store.input.value = at)}
    />
  );
  if (!values)
    return (
      <>
        {inputs && <div class="irl-banner">{inputs}</div>}
        <Progress of={loaded} doing="Running this stage" floats />
      </>
    );

  const old = store.against.value ?? store.entry(entry.base).previous;
  async function goToDifference() {
    const found = await store.patiently((signal) =>
      store.ask(["parting", old!, entry.id, input], { signal }),
    );
    if (!found) return;
    say({ about: `${entry.id} ${input} ${found.op}`, text: found.text });
    store.jump(found.op);
  }

  async function goTo({ stage, op, result, time, element }: Spot) {
    const [step, inner] = stage.split(".");
    if (inner && !store.stages.opened.value[step]) await store.toggleStep(step);
    placeIn(store).value = { result, time, row: 0, column: 0, marked: element };
    if (stage !== entry.id) say({ about: `${stage} ${input} ${op}`, text: values!.notes[0] });
    if (store.entry(stage)) store.jump(op, stage);
  }

  const ops = Object.keys(values.ranges).map(Number);
  function row(index: number) {
    const own = ops[index];
    const [isBad, range] = [values!.nonFinite.includes(own), values!.ranges[own]];
    const returnedAs = code.results[own].flatMap((value) => code.values.labels[value] ?? []);
    return (
      <div
        class={classes("line", "range", own === op && "selected")}
        data-op={own}
        onClick={() => store.selection.set(store.at(own))}
      >
        <span class="irl-lineno">{code.starts[own] + 1}</span>
        <span class="irl-value">{resultName(code, own)}</span>
        <span class="irl-op">{short(item(code.names, own))}</span>
        <span class={classes(isBad && "error")} title={range}>
          {isBad && <Icon name="warning" />} {range}
          {returnedAs.length > 0 && <span class="irl-muted"> · {returnedAs.join(", ")}</span>}
        </span>
      </div>
    );
  }

  const remark = said.about === `${entry.id} ${input} ${op}` ? [said.text] : [];
  const notes = new Set([...remark, ...values.notes]);
  const goToNaN = !!values.spot && (() => goTo(values.spot!));
  const target = { when: [values, op], row: ops.indexOf(op) };
  return (
    <>
      <div class="irl-banner">
        {inputs}
        <span class="irl-counts" />
        <Button label={`${values.hasNonFinite ? "First" : "No"} NaN or infinity`} act={goToNaN} />
        {old && (
          <Button label="First difference" title={`From stage ${old}`} act={goToDifference} />
        )}
      </div>
      {notes.size > 0 && (
        <p class="irl-remark" tabIndex={0}>
          {[...notes].join(" ")}
        </p>
      )}
      <Rows label="Ranges" count={ops.length} row={row} target={target} />
      {op > 0 && (
        <div class="irl-elements">
          {op in values.ranges ? (
            <Elements key={`${entry.base} ${op} ${input}`} scene={scene} />
          ) : (
            <div class="irl-value-head">{NO_VALUE}</div>
          )}
        </div>
      )}
    </>
  );
}
