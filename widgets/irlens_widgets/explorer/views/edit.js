/** The Edit view: a stage in an editor, and the rest of the pipeline on what is typed there. */

import { fill, h, messageOf, plural } from "../../common/dom.js";
import { codeEditor, loadCodeMirror } from "../workbench/code_editor.js";
import { draftOf, keepDraft } from "../workbench/drafts.js";

/** @import { Content, View } from "../explorer.js" */
/** @import { EditorState } from "../workbench/code_editor.js" */
/** @import { Editable } from "../workbench/types.js" */
/** @import { Workbench } from "../workbench/workbench.js" */

const NOT_KEPT = "This browser cannot store the edit, so a reload would lose it until it is run.";

/** @type {WeakMap<Workbench, Content>} one editor serves all runs, and so keeps its undo history */
const editors = new WeakMap();

/** @type {View} */
export const view = {
  title: "Edit",
  place: 46,
  key: "e",
  isOffered: ({ host }) => host.live,
  create(_store, _display, bench) {
    const content = editors.get(bench) ?? create(bench);
    editors.set(bench, content);
    return content;
  },
};

/** @type {(bench: Workbench) => Content} */
function create(bench) {
  const words = h("span", { class: "edit-words" });
  const bringBack = h("button", { hidden: true, onclick: restore }, "Bring back my last edit");
  const revert = h("button", { onclick: () => open && replace(open.text) }, "Revert");
  const runButton = h("button", { class: "go", title: "Ctrl+Enter", onclick: run }, "Run");
  const tools = h("span", { class: "tools" }, bringBack, revert, runButton);
  const holder = h("div", { class: "editor" });
  const element = h("div", { class: "stack" }, h("div", { class: "banner" }, words, tools), holder);
  /** @type {ReturnType<typeof codeEditor> | null} */
  let editor = null;
  /** @type {Promise<any> | null} */
  let loading = null;
  /** @type {(Editable & {stage: string, run: unknown}) | null} what the text in the editor was made from */
  let open = null;
  /** @type {Map<string, EditorState>} those of other stages, by digest */
  const states = new Map();
  /** @type {string | null} the text that was last given to the kernel */
  let sent = null;
  let [isKept, isRunning, wantsFocus, marked, revealed, turn] = [true, false, false, "", "", 0];

  /** @param {string} text */
  function replace(text) {
    editor?.replace(text);
    editor?.focus();
  }

  function restore() {
    const draft = open && draftOf(open.digest, open.text);
    if (draft) replace(draft.text);
  }

  function typed() {
    if (open && editor) isKept = keepDraft(open.digest, open.text, editor.text());
    drawBanner();
  }

  async function run() {
    if (!open || !editor || runButton.disabled) return;
    [sent, isRunning] = [editor.text(), true];
    editor.focus();
    if (!(await bench.change("edit", open.stage, sent))) sent = null;
    isRunning = false;
    drawBanner();
  }

  function drawBanner() {
    const isEdited = !!open && !!editor && editor.text() !== open.text;
    revert.disabled = !isEdited;
    runButton.disabled = !isEdited || isRunning || open?.run !== bench.store;
    if (!open) return;
    const hasExperiments = bench.branches.some(({ kind }) => kind === "named");
    bringBack.hidden = isEdited || hasExperiments || !draftOf(open.digest, open.text);
    const { shown } = bench;
    const where = shown?.kind === "named" ? `amends ${shown.name}` : "makes an experiment";
    const rest = open.rest ? `the ${plural(open.rest, "remaining step")}` : "the checks";
    fill(
      words,
      isEdited && h("b", {}, "● Not run yet. "),
      isEdited && !isKept
        ? h("span", { class: "warning" }, NOT_KEPT)
        : h("span", { class: "muted" }, `Ctrl+Enter runs ${rest} on your edit, and ${where}.`),
    );
  }

  /** @type {(editor: ReturnType<typeof codeEditor>, next: Editable) => void} */
  function changeText(editor, next) {
    if (open && next.text === sent) {
      // What was run is now the stage's own text. The editor stays as it is, with any later typing.
      keepDraft(open.digest, open.text, sent, next.digest);
      states.delete(open.digest);
      if (editor.text() !== sent) keepDraft(next.digest, sent, editor.text());
      sent = null;
      return;
    }
    if (open) states.set(open.digest, editor.state());
    const draft = draftOf(next.digest, next.text);
    editor.open(states.get(next.digest) ?? (draft && !draft.hasRun ? draft.text : next.text));
    revealed = "";
  }

  async function update() {
    const { store } = bench;
    const { scene, host, summary } = store;
    drawBanner();
    if (!scene || store.loading) return;
    const mine = ++turn;
    element.ariaBusy = "true";
    try {
      loading ??= loadCodeMirror(host);
      const asked = host.ask(["editable", scene.entry.id, summary.findings.length]);
      const [cm, next] = await Promise.all([loading, asked]);
      if (mine !== turn || store !== bench.store) return;
      editor ??= codeEditor(cm, holder, { typed, run });
      const isOther = next.digest !== open?.digest;
      if (isOther) changeText(editor, next);
      open = { ...next, stage: scene.entry.id, run: store };
      const isAsRun = editor.text() === next.text;
      const faults = JSON.stringify([next.digest, next.faults]);
      // Their lines are those of the text that was run.
      if (isAsRun && (isOther || faults !== marked)) editor.showFaults(next.faults);
      marked = faults;

      const isListed = next.text.split("\n").length === scene.code.lines.length + 1;
      const picked = store.line >= 0 ? store.line : scene.op > 0 ? scene.code.starts[scene.op] : -1;
      const line = picked >= 0 && isListed ? picked + 1 : isAsRun ? next.faults[0]?.line : 0;
      if (line && revealed !== `${next.digest} ${line}`) editor.goToLine(line);
      revealed = `${next.digest} ${line}`;
      if (wantsFocus) editor.focus();
      wantsFocus = false;
      holder.hidden = false;
      drawBanner();
    } catch (error) {
      if (mine !== turn) return;
      if (!editor) loading = null;
      // A text that is being edited stays in sight, even if the kernel is gone.
      holder.hidden = open?.run !== store || open.stage !== scene.entry.id;
      runButton.disabled = revert.disabled = true;
      fill(words, h("span", { class: "error" }, messageOf(error)));
    } finally {
      if (mine === turn) element.ariaBusy = "false";
    }
  }

  const keys = { "/": () => editor?.search(), enter: () => editor?.focus() };
  return { element, update, keys, hasOwnSearch: true, entered: () => (wantsFocus = true) };
}
