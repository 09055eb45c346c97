/** The passes and patterns that a search in the pipeline finds, to switch off or to add. */

import type { ComponentChild } from "preact";
import type { Pipeline } from "../../answers.ts";
import { Check } from "../../ui/controls.tsx";
import { Icon } from "../../ui/icon.tsx";
import { classes, holdsWords } from "../../ui/words.ts";
import { useAnswer } from "../state/workspace.ts";

type Props = {
  /** Words that a name must all hold. With null, only what has been switched off is listed. */
  query: string | null;
  pipeline: Pipeline;
  /** The step that a new one would follow. */
  after: string;
  add: (passes: string) => void;
  switchName: (name: string, isOn: boolean) => void;
};

const group = (title: string, rows: ComponentChild[]) =>
  rows.length > 0 && (
    <>
      <h4>{title}</h4>
      {rows}
    </>
  );

export function Matches({ query, pipeline: { steps, leftOut }, after, add, switchName }: Props) {
  // Without these, names can still be typed in full.
  const choices = useAnswer(["choices"]).latest;
  function switchRow(name: string) {
    const isOn = !leftOut.includes(name);
    const look = classes("pass", "step", !isOn && "off");
    return (
      <Check key={name} title={name} toggle={() => switchName(name, !isOn)} {...{ isOn, look }}>
        <span class="irl-name">{name}</span>
      </Check>
    );
  }
  const addRow = (name: string) => (
    <button
      key={name}
      class="irl-pass irl-step irl-addition"
      title={`Add ${name}`}
      onClick={() => add(name)}
    >
      <Icon name="plus" />
      <span class="irl-name">{name}</span>
    </button>
  );
  if (query === null)
    return (
      leftOut.length > 0 && (
        <>
          {group("Left out everywhere", leftOut.map(switchRow))}
          <hr />
        </>
      )
    );

  const among = (names: string[]) =>
    names
      .filter((name) => holdsWords(name, query))
      .sort((a, b) => Number(b === query) - Number(a === query));
  const own = [...new Set(steps.flatMap((step) => step.patterns))].sort();
  const found = among(own);
  const [passes, patterns] = [choices?.passes, choices?.patterns].map((all) =>
    query && all ? among(all) : [],
  );
  // Any pass of the compiler can be typed in full, with its options.
  const isUnknown = !passes.length && !patterns.length && !found.length;
  const isSpelledOut =
    /[{(]/.test(query) || (/^\S+$/.test(query) && (isUnknown || query.includes("-")));
  if (isSpelledOut && !passes.includes(query)) passes.push(query);
  return (
    <>
      {group(`Add a pass after ${after}`, passes.map(addRow))}
      {group(`Patterns in use: ${found.length} of ${own.length}`, found.map(switchRow))}
      {group(`Add a pattern after ${after}`, patterns.map(addRow))}
      {isUnknown && !isSpelledOut && <p class="irl-muted">No name holds these words.</p>}
    </>
  );
}
