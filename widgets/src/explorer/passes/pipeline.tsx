/** The pass list while it is edited: switch steps off, move them, add some, and set their options. */

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button, Delta, IconButton } from "../../ui/controls.tsx";
import { scrollWithin } from "../../ui/focus.ts";
import { Progress } from "../../ui/loading.tsx";
import { classes, plural } from "../../ui/words.ts";
import { kept, useAnswer, useStore, useWorkspace } from "../state/workspace.ts";
import { PipelineDraft, type Step } from "./draft.ts";
import { Matches } from "./matches.tsx";

const SEARCH = "Find or add a pass or pattern";

const NEW_STEP = { origin: null, on: true, typed: true, stage: null, patterns: [] };

export function PipelineEditor() {
  const workspace = useWorkspace();
  const store = useStore();
  const draft = kept(workspace, "pipeline", () => new PipelineDraft(workspace)).value;
  const fetched = useAnswer(["pipeline"]);
  const list = useRef<HTMLDivElement>(null);
  const search = useRef<HTMLInputElement>(null);
  /** Null while the steps are listed. An empty query lists every pattern. */
  const [query, setQuery] = useState<string | null>(null);
  /** The step that the user last touched. A new one goes after it. */
  const [touched, setTouched] = useState<{ index: number } | null>(null);
  const [hasOptions, setHasOptions] = useState(false);
  const focusOn = (selector: string) =>
    list.current?.querySelector<HTMLElement>(selector)?.focus({ preventScroll: true });
  useLayoutEffect(() => search.current?.focus({ preventScroll: true }), []);
  useLayoutEffect(() => {
    if (touched && !hasOptions) focusOn("[aria-current=true]");
    scrollWithin(list.current, "[aria-current=true]");
  }, [touched, hasOptions, !fetched.latest]);

  const pipeline = draft.ahead.value ?? fetched.latest;
  const isAhead = !!draft.ahead.value || !fetched.value;
  const { steps = [], leftOut = [] } = pipeline ?? {};
  const current = Math.min(
    touched?.index ?? steps.findIndex(({ stage }) => stage === parseInt(store.stage.value)),
    steps.length - 1,
  );
  const without = (name: string) => leftOut.filter((one) => one !== name);

  function setSteps(changed: Step[], index: number, names = leftOut) {
    setTouched({ index });
    setQuery(null);
    return draft.change({ steps: changed, leftOut: names });
  }

  async function add(passes: string) {
    // One that is left out everywhere comes back here alone.
    const despite = leftOut.filter((name) => name === passes);
    const step = { ...NEW_STEP, name: passes, passes, despite };
    if (await setSteps(steps.toSpliced(current + 1, 0, step), current + 1)) return;
    setQuery(passes);
  }

  function pick(index: number) {
    const stage = steps[index]?.stage;
    if (stage === undefined) return;
    setTouched({ index });
    setHasOptions(false);
    if (!isAhead && stage !== null && store.entry(String(stage))) store.go(String(stage));
  }

  async function setOptions(passes: string) {
    const step = { ...steps[current], passes, origin: null, typed: false };
    if (passes === steps[current].passes || (await setSteps(steps.with(current, step), current)))
      setHasOptions(false);
  }

  function row(step: Step, index: number) {
    const isLeftOut = leftOut.includes(step.name) && !step.despite.includes(step.name);
    const [isOn, hasPatterns] = [step.on && !isLeftOut, step.patterns.length > 1];
    const entry = isAhead || step.stage === null ? null : store.entry(String(step.stage));
    const name = step.patterns.length === 1 ? step.patterns[0] : step.name;
    const opens = hasPatterns ? plural(step.patterns.length, "pattern") : "Options";
    const names = isLeftOut ? without(step.name) : leftOut;
    const toggle = () => setSteps(steps.with(index, { ...step, on: !isOn }), index, names);
    const move = (by: number) =>
      steps[index + by] &&
      setSteps(steps.toSpliced(index, 1).toSpliced(index + by, 0, step), index + by);
    const remove = () => step.origin === null && setSteps(steps.toSpliced(index, 1), index);

    function open() {
      setTouched({ index });
      if (!hasPatterns) return setHasOptions(!hasOptions || index !== current);
      setQuery("");
      search.current?.focus({ preventScroll: true });
    }

    function onKeyDown(event: KeyboardEvent) {
      const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
      const own =
        event.target === event.currentTarget &&
        { " ": toggle, Enter: open, Delete: remove }[event.key];
      if (event.ctrlKey || event.metaKey || event.shiftKey || !(by || own)) return;
      event.preventDefault();
      if (own) own();
      else if (event.altKey) move(by!);
      else pick(index + by!);
    }

    return (
      <>
        <div
          class={classes("pass", "step", !isOn && "off")}
          tabIndex={index === Math.max(0, current) ? 0 : -1}
          title={hasPatterns ? opens : step.passes.slice(0, 300)}
          aria-current={index === current}
          onKeyDown={onKeyDown}
          onClick={({ target }) => (target as Element).closest("input, button") || pick(index)}
        >
          <input type="checkbox" checked={isOn} tabIndex={-1} aria-label={name} onChange={toggle} />
          <span class="irl-name">{name}</span>
          {step.origin === null && <span class="irl-tag">new</span>}
          <span class="irl-figures">{entry?.changed && <Delta by={entry.delta ?? 0} />}</span>
          <span class="irl-step-tools">
            <IconButton icon="up" title="Move up (Alt+↑)" onClick={() => move(-1)} />
            <IconButton icon="down" title="Move down (Alt+↓)" onClick={() => move(1)} />
            <IconButton icon="sliders" title={`${opens} (Enter)`} onClick={open} />
            {step.origin === null && (
              <IconButton icon="close" title="Remove (Delete)" onClick={remove} />
            )}
          </span>
        </div>
        {hasOptions && index === current && (
          <Options
            key={fetched.latest?.steps[index]?.passes}
            step={step}
            set={setOptions}
            close={() => setHasOptions(false)}
          />
        )}
      </>
    );
  }

  function leaveSearch(event: KeyboardEvent) {
    if (event.key !== "ArrowDown" && event.key !== "Enter") return;
    event.preventDefault();
    focusOn(query ? "label input, .irl-addition" : "[tabindex='0']");
  }

  const showSteps = () => setQuery(null);
  const showApplies = () =>
    ([store.view.value, workspace.panes.editsPipeline.value] = ["applies", false]);
  const switchName = (name: string, isOn: boolean) =>
    draft.change({ steps, leftOut: [...without(name), ...(isOn ? [] : [name])] });
  return (
    <div class="irl-pipeline-editor">
      <input
        ref={search}
        type="search"
        placeholder={SEARCH}
        aria-label={SEARCH}
        spellcheck={false}
        value={query ?? ""}
        onInput={({ currentTarget }) => setQuery(currentTarget.value || null)}
        onKeyDown={leaveSearch}
      />
      <Button look="irl-link irl-rest" label="What would change this stage?" act={showApplies} />
      <div ref={list} key={query} class="irl-steps" role="group" aria-label="Pipeline">
        {!pipeline && <Progress of={fetched} />}
        {query !== null && <Button look="irl-link irl-rest" label="‹ All steps" act={showSteps} />}
        {pipeline && (
          <Matches
            query={query?.trim() ?? null}
            after={steps[current]?.name ?? "the input"}
            {...{ pipeline, add, switchName }}
          />
        )}
        {query === null && steps.map(row)}
      </div>
    </div>
  );
}

type OptionsProps = { step: Step; set: (passes: string) => void; close: () => void };

function Options({ step, set, close }: OptionsProps) {
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => box.current?.focus({ preventScroll: true }), []);
  const submit = () => set(box.current!.value.trim());
  function onKeyDown(event: KeyboardEvent) {
    const action = { Enter: submit, Escape: close }[event.key];
    if (action) event.preventDefault();
    action?.();
  }
  return (
    <div class="irl-options">
      <textarea
        ref={box}
        aria-label={`Options of ${step.name}`}
        spellcheck={false}
        defaultValue={step.passes}
        onKeyDown={onKeyDown}
      />
      <span class="irl-muted">{"name{key=value other=value}"}</span>
      <Button look="irl-go" label="Set" act={submit} />
    </div>
  );
}
