/** The title, which opens the list of runs and all that can be done with the one on show. */

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button, CopyButton } from "../../ui/controls.tsx";
import { downloadFile } from "../../ui/files.ts";
import { Icon } from "../../ui/icon.tsx";
import { Hint, Menu } from "../../ui/menu.tsx";
import { messageOf, plural } from "../../ui/words.ts";
import { useStore, useWorkspace } from "../state/workspace.ts";

const RECIPES = [
  ["python", "Copy as Python"],
  ["julia", "Copy as Julia line"],
  ["lit", "Copy as RUN line, with its input"],
] as const;

export function RunMenu() {
  const workspace = useWorkspace();
  const { summary } = useStore();
  const [isRenaming, setRenaming] = useState(false);
  const { shown } = workspace;
  const isExperiment = shown && shown.kind !== "first";

  function endRenaming(name: string) {
    setRenaming(false);
    if (name !== shown?.name) workspace.change("rename", name);
  }

  if (isRenaming && shown) return <NameBox name={shown.name} end={endRenaming} />;
  const about = isExperiment ? ` of ${summary.title}` : summary.mode && `, ${summary.mode}`;
  const after = <span class="irl-muted irl-if-wide">{about}</span>;
  const face = (
    <span class="irl-cut">
      {isExperiment ? (
        <bdi>
          <b>{shown.name}</b>
          {after}
        </bdi>
      ) : (
        <>
          <b>{summary.title}</b>
          {after}
        </>
      )}
    </span>
  );
  return (
    <Menu label={`Runs of ${summary.title}`} look="irl-title" face={face}>
      <About />
      {workspace.host.isLive && <Runs rename={() => setRenaming(true)} />}
    </Menu>
  );
}

function NameBox({ name, end }: { name: string; end: (name: string) => void }) {
  const box = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    box.current?.focus({ preventScroll: true });
    box.current?.select();
  }, []);
  function onKeyDown({ key }: KeyboardEvent) {
    if (key === "Escape") box.current!.value = name;
    if (key === "Enter" || key === "Escape")
      box.current!.closest<HTMLElement>(".irlens")?.focus({ preventScroll: true });
  }
  const onBlur = () => end(box.current!.value);
  return (
    <input
      ref={box}
      aria-label="Name"
      maxLength={80}
      defaultValue={name}
      {...{ onKeyDown, onBlur }}
    />
  );
}

function About() {
  const { title, mode, pipeline, stages, pending } = useStore().summary;
  const steps = `${pending.length ? `${stages.length - 1} of ` : ""}${plural(stages.length - 1 + pending.length, "step")}`;
  const facts = [
    mode && `${mode} mode`,
    steps,
    `${stages.filter(({ changed }) => changed).length} changed`,
  ];
  return (
    <p class="irl-muted">
      <b>{title}</b> · {facts.filter(Boolean).join(" · ")}
      <span class="irl-pipeline">{pipeline}</span>
    </p>
  );
}

function Runs({ rename }: { rename: () => void }) {
  const workspace = useWorkspace();
  const store = useStore();
  const { shown, runs, workbench } = workspace;
  const isOwn = shown?.kind !== "first";
  const own = runs.filter(({ kind }) => kind !== "other");
  const save = () => store.ask(["saved", Date.now()]).then(downloadFile, store.complain);

  // Shown in the menu, which stays open and would cover it anywhere else.
  const [whyNoCopy, setWhyNoCopy] = useState("");
  useLayoutEffect(() => setWhyNoCopy(""), [store]);

  async function recipe(language: (typeof RECIPES)[number][0]) {
    setWhyNoCopy("");
    return (await store.ask(["recipe", language])).text;
  }

  function compareWith(id: string) {
    workspace.against.value = id;
    store.view.value = "compare";
  }

  return (
    <>
      <hr />
      <div class="irl-branches" role="group" aria-label="Experiments">
        {runs.map((run) => (
          <div key={run.id}>
            <button
              title={run.about || "The run as it was, which no experiment changes"}
              aria-pressed={run === shown}
              disabled={run.kind === "other"}
              onClick={() => run === shown || workspace.change("switch", run.id)}
            >
              <Icon name="check" />
              <span class="irl-cut">{run.name}</span>
            </button>
            {run !== shown && (
              <button
                class="irl-note"
                aria-label={`Compare with ${run.name}`}
                onClick={() => compareWith(run.id)}
              >
                Compare
              </button>
            )}
          </div>
        ))}
      </div>
      {own.length < 2 && (
        <p class="irl-muted">Edit a stage (E) or the passes (Shift+E) to get a second run.</p>
      )}
      {(own.length > 1 || workbench?.undoes || workbench?.redoes) && (
        <>
          <hr />
          {(["undo", "redo"] as const).map((action) => {
            const what = workbench?.[`${action}es`];
            return (
              <button disabled={!what} onClick={() => workspace.change(action)}>
                <span>
                  {action === "undo" ? "Undo" : "Redo"} {what}
                </span>
                <Hint>{action === "undo" ? "U" : "Shift+U"}</Hint>
              </button>
            );
          })}
          <div class="irl-menu-row">
            <Button label={shown?.kind === "unnamed" ? "Name" : "Rename"} act={isOwn && rename} />
            <Button label="Duplicate" act={isOwn && (() => workspace.change("duplicate"))} />
            <Button
              label="Delete"
              act={shown?.kind === "named" && (() => workspace.change("delete"))}
            />
          </div>
          <hr />
          {RECIPES.map(([language, label]) => (
            <CopyButton
              text={() => recipe(language)}
              onError={(error) => setWhyNoCopy(messageOf(error))}
            >
              {label}
            </CopyButton>
          ))}
          {whyNoCopy && (
            <p class="irl-muted" role="alert">
              {whyNoCopy}
            </p>
          )}
        </>
      )}
      <hr />
      <button onClick={() => (store.view.value = "releases")}>Compare releases of Enzyme</button>
      <button onClick={save}>Download the trace with its experiments</button>
    </>
  );
}
