/** The pass list, with runs of unchanged passes folded. */

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Collective, Failure, StageEntry } from "../../answers.ts";
import { Delta, IconButton } from "../../ui/controls.tsx";
import { scrollWithin } from "../../ui/focus.ts";
import { Icon, Sign, Spinner } from "../../ui/icon.tsx";
import { classes, duration, plural } from "../../ui/words.ts";
import { kept, useStore, useWorkspace } from "../state/workspace.ts";
import { StageSlider } from "./player.tsx";
import { firedIn, PatternNames } from "./rewrites.tsx";

const MARKS: Record<string, string[]> = {
  same: ["=", "same values", "good"],
  differs: ["≠", "differs", "error"],
  none: ["·", "not run", "muted"],
};

function timeOf(entries: StageEntry[]) {
  const seconds = entries.reduce((sum, entry) => sum + (entry.seconds ?? 0), 0);
  return <span class="irl-time">{seconds > 0 && duration(seconds)}</span>;
}

/** A row that opens and closes or, without `isOpen`, adds. */
type ActionProps = { label: string; title?: string; isOpen?: boolean; act: () => void };

const Action = ({ label, title, isOpen, act }: ActionProps) => (
  <button class="irl-pass irl-folded" title={title} aria-expanded={isOpen} onClick={act}>
    <span class="irl-index">
      <Icon name={isOpen ? "down" : isOpen === false ? "right" : "plus"} />
    </span>
    {label}
  </button>
);

export function PassList() {
  const { store, panes } = useWorkspace();
  const list = useRef<HTMLDivElement>(null);
  const { stages, failure, pending, landmarks, findings, state, sharded } = store.summary;
  const [next, opened] = [String(stages.length), store.stages.opened.value];
  const pinned = [...Object.values(landmarks), ...findings.map(({ stage }) => stage)].map(String);
  const isRunning = state === "running" && !failure && pending.length > 0;
  const later = pending.length - (isRunning || (failure && failure.name !== "parse") ? 1 : 0);
  useLayoutEffect(
    () => scrollWithin(list.current, "[aria-current=true]"),
    [store.stage.value, panes.drawer.value],
  );
  return (
    <>
      <div ref={list} class="irl-pass-list" role="group" aria-label="Passes" tabIndex={0}>
        <Stages stages={stages} pinned={pinned} />
        {failure && <Failed failure={failure} id={next} />}
        {sharded && landmarks.final !== null && <Collectives final={landmarks.final} />}
        {store.host.isLive && landmarks.final !== null && (
          <Action
            label="XLA"
            title="Follow the last stage through XLA's passes"
            isOpen={!!opened[next]}
            act={() => store.toggleStep(next)}
          />
        )}
        <Inside id={next} />
        {isRunning && (
          <div class="irl-pass">
            <span class="irl-index">
              <Spinner />
            </span>
            {pending[0]}
          </div>
        )}
        {later > 0 && (
          <div class="irl-pass irl-later" title={pending.join(", ")}>
            <span class="irl-index" />
            {later} {isRunning ? "to come" : "not run"}
          </div>
        )}
        {store.host.isLive && (
          <Action label="Add or change passes" title="Shift+E" act={panes.togglePipeline} />
        )}
      </div>
      <StageSlider />
    </>
  );
}

/** `pinned` stages never fold. */
function Stages({ stages, pinned }: { stages: StageEntry[]; pinned: string[] }) {
  const store = useStore();
  const [unfolded, setUnfolded] = useState<string[]>([]);
  const folds = ({ id, changed, previous }: StageEntry) =>
    !changed && !!previous && !pinned.includes(id) && id !== store.stage.value;
  const groups: StageEntry[][] = [];
  for (const entry of stages) {
    const last = groups.at(-1);
    if (last && folds(last[0]) && folds(entry)) last.push(entry);
    else groups.push([entry]);
  }
  return groups.flatMap((group) => {
    const [{ id }] = group;
    const rows = group.map((entry) => <Stage key={entry.id} entry={entry} />);
    if (!folds(group[0])) return [...rows, <Inside key={`${id}.`} id={id} />];
    const isOpen = unfolded.includes(id);
    const head = (
      <Action
        key={`${id}+`}
        label={`${group.length} unchanged`}
        title={group.map(({ name }) => name).join(", ")}
        isOpen={isOpen}
        act={() => setUnfolded(isOpen ? unfolded.filter((one) => one !== id) : [...unfolded, id])}
      />
    );
    return [head, ...(isOpen ? rows : [])];
  });
}

function Opener({ id }: { id: string }) {
  const store = useStore();
  const isOpen = !!store.stages.opened.value[id];
  function toggle(event: Event) {
    event.stopPropagation();
    store.toggleStep(id);
  }
  return (
    <IconButton
      icon={isOpen ? "down" : "right"}
      title={`${isOpen ? "Hide" : "Show"} the steps inside (O)`}
      aria-expanded={isOpen}
      onClick={toggle}
    />
  );
}

function Stage({ entry }: { entry: StageEntry }) {
  const store = useStore();
  const { id, name, ops, delta, changed, previous, base } = entry;
  const { findings, failure, verified } = store.summary;
  // A failed pass has a row of its own, and the pass before it is not to blame.
  const worst = findings.find(
    ({ stage, severity, passName }) =>
      String(stage) === id && severity !== "note" && passName !== failure?.name,
  );
  const [step, inner] = id.split(".");
  const pattern = inner && firedIn(store, step).value?.names[Number(inner)];
  const isIdle = !changed && !!previous;
  const [sign, meaning, colour] =
    MARKS[(!base.includes(".") && verified?.[Number(base)]) || "none"];
  return (
    <div
      class={classes("pass", isIdle && "idle")}
      aria-current={id === store.stage.value}
      data-stage={id}
      onClick={() => store.go(id)}
      title={`${pattern ? `${pattern}, ` : ""}${name}: ${plural(ops, "op")}${isIdle ? ", unchanged" : ""}`}
    >
      <span class="irl-index">{inner ? `.${inner}` : id}</span>
      <span class="irl-name">{pattern || name}</span>
      {entry.opens && <Opener id={id} />}
      {worst && <Sign of={worst.severity} title={worst.message} />}
      <span class="irl-figures">
        {changed && delta !== null && <Delta by={delta} />}
        <span class={classes("ops", changed && delta !== null && "beside-delta")}>
          {ops.toLocaleString("en")}
        </span>
        {timeOf([entry])}
        {verified && (
          <span class={classes("verified", colour)} title={meaning} role="img" aria-label={meaning}>
            {sign}
          </span>
        )}
      </span>
    </div>
  );
}

function Failed({ failure: { name, status, opens }, id }: { failure: Failure; id?: string }) {
  const store = useStore();
  const [finding] = store.summary.findings;
  return (
    <div class="irl-pass irl-failed" onClick={() => finding && store.showFinding(finding)}>
      <span class="irl-index">
        <Icon name="error" />
      </span>
      <span class="irl-name">{name}</span>
      {opens && id && <Opener id={id} />}
      <span class="irl-figures">{status}</span>
    </div>
  );
}

/** The stages inside a step, while it is open. */
function Inside({ id }: { id: string }) {
  const store = useStore();
  const element = useRef<HTMLDivElement>(null);
  const inner = store.stages.opened.value[id];
  useLayoutEffect(
    () => scrollWithin(element.current?.parentElement ?? null, `[data-stage^="${id}."]`, 120),
    [!inner],
  );
  if (!inner) return null;
  return (
    <div ref={element} class="irl-inner">
      {inner.note && <p class="irl-muted">{inner.note}</p>}
      <PatternNames id={id} />
      <Stages stages={inner.stages} pinned={[]} />
      {inner.more && (
        <Action label="more rewrites" act={() => store.openStep(id, 3 * inner.stages.length)} />
      )}
      {inner.failure && <Failed failure={inner.failure} />}
    </div>
  );
}

function Collectives({ final }: { final: string }) {
  const store = useStore();
  const element = useRef<HTMLDivElement>(null);
  const listed = kept<Collective[] | null>(store, "collectives", () => null);
  useLayoutEffect(
    () => scrollWithin(element.current?.parentElement ?? null, ".irl-collective", 120),
    [listed.value],
  );
  async function toggle() {
    const answer = listed.value
      ? null
      : await store.patiently((signal) => store.ask(["collectives"], { signal }));
    listed.value = answer?.collectives ?? null;
  }
  return (
    <>
      <Action
        label="Collectives"
        title="What partitioning adds to move data between devices"
        isOpen={!!listed.value}
        act={toggle}
      />
      <div ref={element} class="irl-inner">
        {listed.value?.map(({ kind, type, bytes, op, cause }) => (
          <button
            class="irl-pass irl-collective"
            title={`${type} on each device`}
            onClick={() => store.jump(op, final)}
          >
            <span class="irl-name">{kind}</span>
            <span class="irl-figures">{plural(bytes, "byte")}</span>
            <span class="irl-muted">{cause}</span>
          </button>
        ))}
        {listed.value?.length === 0 && <p class="irl-muted">none</p>}
      </div>
    </>
  );
}
