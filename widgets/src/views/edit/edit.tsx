/** A mode of Code: the stage in an editor, and the rest of the pipeline on what is typed there. */

import { useLayoutEffect, useRef } from "preact/hooks";
import type { Editable } from "../../answers.ts";
import { kept, useStore, useWorkspace } from "../../explorer/state/workspace.ts";
import { useViewActions, type SceneProps, type View } from "../../explorer/view.ts";
import { Button } from "../../ui/controls.tsx";
import { Icon } from "../../ui/icon.tsx";
import { Progress, useLoaded } from "../../ui/loading.tsx";
import { Menu } from "../../ui/menu.tsx";
import { classes, plural } from "../../ui/words.ts";
import { editsOf, type Draft } from "./drafts.ts";
import { Editing } from "./editing.ts";
import "./edit.css";

const NOT_KEPT = "This browser cannot store the edit, so a reload would lose it until it is run.";

export const view: View = {
  title: "Edit",
  tab: { modeOf: "code" },
  key: "e",
  isOffered: ({ host }) => host.isLive,
  Tools: EditToggle,
  Content,
};

export function EditToggle() {
  const { view, host } = useStore();
  const isOn = view.value === "edit";
  return (
    host.isLive && (
      <button
        class="irl-bare"
        title="Edit this stage, and run the rest (E)"
        aria-label="Edit"
        aria-pressed={isOn}
        onClick={() => (view.value = isOn ? "code" : "edit")}
      >
        <Icon name="edit" />
        <span class="irl-if-roomy">Edit</span>
      </button>
    )
  );
}

function Content({ scene }: SceneProps) {
  const workspace = useWorkspace();
  const store = useStore();
  const holder = useRef<HTMLDivElement>(null);
  const editing = kept(workspace, "editing", () => new Editing()).value;
  const [{ id }, version] = [scene.entry, store.summary.findings.length];
  const loaded = useLoaded(
    async () => (await Promise.all([store.ask(["editable", id, version]), editing.load(store)]))[0],
    [store, id, version],
  );
  const [stage, { editor }, isEdited] = [loaded.value, editing, editing.isEdited.value];
  const keys = { "/": () => editor?.search(), enter: () => editor?.focus(), "ctrl+enter": run };
  useViewActions({ keys, awaitsText: !editor && loaded.isPending });
  /** Of which stage the editor holds the text. It is hidden while another's is on its way. */
  const held = useRef(id);
  if (stage) held.current = id;

  useLayoutEffect(() => {
    if (!stage || !editor) return;
    editing.open(stage);
    if (editor.element.parentNode === holder.current) return;
    holder.current?.append(editor.element);
    // Not when the page is loaded, or a cell has set the view.
    if (holder.current?.closest(".irlens:focus-within")) editor.focus();
  }, [stage]);
  const picked = scene.line >= 0 ? scene.line : scene.op > 0 ? scene.code.starts[scene.op] : -1;
  const { text, digest, faults = [] } = loaded.latest ?? {};
  const isListed = text?.split("\n").length === scene.code.lines.length + 1;
  const line = picked >= 0 && isListed ? picked + 1 : faults[0]?.line;
  // A fault that is found meanwhile must not move the cursor of someone who is typing.
  useLayoutEffect(
    () => void (line && (picked >= 0 || !isEdited) && editor?.goToLine(line)),
    [digest, line],
  );

  const canRun = isEdited && held.current === id && !workspace.pending.value;
  async function run() {
    if (!canRun || !editor) return;
    editing.sent = editor.text();
    editor.focus();
    if (!(await workspace.change("edit", id, editing.sent))) editing.sent = null;
  }

  function replace(text: string) {
    editor?.replace(text);
    editor?.focus();
  }

  /** Before CodeMirror sees them. Shift+Enter runs the cell, which takes it from no text but its own. */
  function onKeyDown(event: KeyboardEvent) {
    const isChord = event.ctrlKey || event.metaKey;
    const root = holder.current!.closest<HTMLElement>(".irlens")!;
    const isInText = (event.target as HTMLElement).isContentEditable;
    if (event.key !== "Enter" || !(isChord || (event.shiftKey && isInText))) return;
    event.preventDefault();
    event.stopPropagation();
    if (isChord) return run();
    root.focus({ preventScroll: true });
    root.dispatchEvent(new KeyboardEvent("keydown", event));
  }

  const { shown } = workspace;
  const rest = loaded.latest?.rest
    ? `the ${plural(loaded.latest.rest, "remaining step")}`
    : "the checks";
  const outcome = `Ctrl+Enter runs ${rest} on your edit, and ${shown?.kind === "named" ? `amends ${shown.name}` : "makes an experiment"}.`;
  return (
    <div class="irl-column" aria-busy={loaded.isPending}>
      <div class="irl-banner">
        <span class="irl-cut irl-edit-words" title={outcome}>
          {isEdited && <b>● Not run yet. </b>}
          {isEdited && !editing.isKept.value ? (
            <span class="irl-warning">{NOT_KEPT}</span>
          ) : (
            <span class="irl-muted">{outcome}</span>
          )}
        </span>
        {stage && !isEdited && <EarlierEdits original={stage} bringBack={replace} />}
        <Button label="Revert" act={isEdited && !!stage && (() => replace(stage.text))} />
        <button class="irl-go" title="Ctrl+Enter" disabled={!canRun} onClick={run}>
          Run
        </button>
      </div>

      <div
        ref={holder}
        class="irl-editor"
        hidden={!stage && held.current !== id && !editing.sent}
        onKeyDownCapture={onKeyDown}
      />
      {faults.slice(0, 3).map(({ line, severity, message }) => (
        <button
          class={classes("fault", severity)}
          onClick={() => (editor?.goToLine(line), editor?.focus())}
        >
          <Icon name={severity} /> Line {line}: {message}
        </button>
      ))}
      {(loaded.error || !editor) && <Progress of={loaded} doing="Loading" floats />}
    </div>
  );
}

type EarlierProps = { original: Editable; bringBack: (text: string) => void };

function EarlierEdits({ original, bringBack }: EarlierProps) {
  const edits = editsOf(original);
  if (!edits.length) return null;
  const lines = new Set(original.text.split("\n"));
  const gist = ({ text }: Draft) =>
    text
      .split("\n")
      .filter((line) => !lines.has(line))
      .map((line) => line.trim())
      .join(" ⏎ ") || "lines removed";
  return (
    <Menu label="Earlier edits">
      {edits.map((draft) => (
        <button title={gist(draft).slice(0, 1000)} onClick={() => bringBack(draft.text)}>
          <span class="irl-muted">
            {new Date(draft.time).toLocaleTimeString([], { timeStyle: "short" })}
          </span>
          <code class="irl-cut">{gist(draft).slice(0, 200)}</code>
        </button>
      ))}
    </Menu>
  );
}
