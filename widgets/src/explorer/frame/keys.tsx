/** The keyboard, and the card that lists its keys. */

import { useLayoutEffect } from "preact/hooks";
import { isForNotebook, takesText } from "../../ui/focus.ts";
import { printedAs } from "../ir/ops.ts";
import { linesOf, nextLine } from "../ir/source_lines.ts";
import { togglePlaying } from "../passes/player.tsx";
import { currentView, offeredViews } from "../registry.ts";
import { asSourceLine, mainOps } from "../state/selection.ts";
import type { Scene, Store } from "../state/store.ts";
import { useWorkspace, type Workspace } from "../state/workspace.ts";
import type { Keys } from "../view.ts";
import { showNextFinding } from "./findings.tsx";
import { JUMPS } from "./header.tsx";

const CARD = [
  ["← →", "previous or next pass that changed something; with Shift, any pass"],
  ["Home B A End", "input, before AD, after AD, final"],
  ["Space", "play"],
  ["O", "open the passes or rewrites inside a step"],
  ["↑ ↓", "previous or next op, or source line"],
  ["L", "select the op's source line; Enter selects that line's first op"],
  ["S", "show the source beside the code"],
  ["Enter Backspace", "go to the first operand's definition, and back"],
  ["N P", "next or previous change in the diff"],
  ["W T R", "wrap lines; hide types; hide attributes"],
  ["[ ]", "show or fold the pass list, the inspector"],
  ["F", "next finding"],
  ["/", "search"],
  ["Esc", "clear the selection; with none, back to the notebook"],
];
const WITH_A_KERNEL = [
  ["Ctrl+Enter", "in Edit, run the rest of the pipeline"],
  ["Shift+E", "change the passes: Space switches one, Alt+↑ ↓ move it"],
  ["U Shift+U", "undo or redo a change to an experiment"],
];

/** The keys that work a control which has the focus. */
const CONTROL_KEYS: [string, RegExp][] = [
  ["button, summary, input", /^(Enter| )$/],
  ["select", /^(Enter| |ArrowUp|ArrowDown|Home|End)$/],
  ["[type=range]", /^(Arrow\w+|Home|End)$/],
];

export function KeyCard() {
  const { store, panes } = useWorkspace();
  if (!panes.showsKeys.value) return null;
  const views = offeredViews(store).filter(({ key }) => key);
  const letters = views.map(({ key }) => key?.toUpperCase()).join(" ");
  const own = [letters, views.map(({ title }) => title).join(", ")];
  return (
    <dl class="irl-card irl-keys" tabIndex={0} onClick={() => (panes.showsKeys.value = false)}>
      {[own, ...CARD, ...(store.host.isLive ? WITH_A_KERNEL : [])].map(([keys, what]) => (
        <>
          <dt>
            {keys.split(" ").map((key) => (
              <kbd>{key}</kbd>
            ))}
          </dt>
          <dd>{what}</dd>
        </>
      ))}
    </dl>
  );
}

/** Among the ops and the source lines of the stage on show. */
function selectionKeys(store: Store, scene: Scene): Keys {
  const [{ selection }, { code, op }, sourceLine] = [store, scene, asSourceLine(scene.picked)];
  function vertical(direction: 1 | -1) {
    if (sourceLine) return selection.set(nextLine(code, sourceLine, direction) ?? sourceLine);
    let next = Math.max(op, 0) + direction;
    while (next > 0 && next < code.starts.length && printedAs(code, next) !== next)
      next += direction;
    if (next > 0 && next < code.starts.length) selection.set(store.at(next));
  }
  return {
    arrowup: () => vertical(-1),
    arrowdown: () => vertical(1),
    l() {
      const line = linesOf(code, op)[0] ?? nextLine(code, { file: 0, line: 0 }, 1);
      if (line && !sourceLine) selection.jump(line);
    },
    enter() {
      const [first, operand] = [mainOps(scene, code)[0], code.operands[op]?.[0]];
      if (sourceLine && first) store.jump(first);
      else if (operand !== undefined) selection.jump(store.atValue(scene, operand));
    },
  };
}

function keysOf(workspace: Workspace, root: HTMLElement, isInPassList: boolean): Keys {
  const [store, { panes, workbench }] = [workspace.store, workspace];
  const { landmarks, stages, failure } = store.summary;
  const scene = store.scene.value;
  const { display } = currentView(store);
  const tabs: Keys = {};
  for (const { key, name } of offeredViews(store))
    if (key) tabs[key] = () => (store.view.value = name);
  const jumps: Keys = {};
  for (const [mark, , key] of JUMPS) {
    const id = landmarks[mark] ?? (mark === "final" && stages[stages.length - 1].id);
    jumps[key.toLowerCase()] = () => id && store.go(id);
  }
  const step = (direction: 1 | -1) => (event: KeyboardEvent) =>
    store.step(direction, event.shiftKey);
  return {
    ...tabs,
    ...jumps,
    ...(scene && selectionKeys(store, scene)),
    ...(display && workspace.displays[display].keys),
    arrowleft: step(-1),
    arrowright: step(1),
    backspace: () => store.selection.back(),
    " ": () => togglePlaying(store),
    "/": () => root.querySelector<HTMLInputElement>(".irl-search input")?.select(),
    "?": () => (panes.showsKeys.value = !panes.showsKeys.value),
    "[": panes.togglePasses,
    "]": panes.toggleInspector,
    f: () => showNextFinding(store),
    e: (event) => (event.shiftKey && store.host.isLive ? panes.togglePipeline() : tabs.e?.(event)),
    u: ({ shiftKey }) =>
      workbench?.[shiftKey ? "redoes" : "undoes"] && workspace.change(shiftKey ? "redo" : "undo"),
    o() {
      const [id, inner] = store.stage.value.split(".");
      if (inner !== undefined || store.entry(id).opens) store.toggleStep(id);
      else if (failure?.opens) store.toggleStep(String(stages.length));
    },
    ...workspace.actions.value.keys,
    ...(isInPassList && { arrowup: step(-1), arrowdown: step(1) }),
  };
}

/** Esc closes the card, else clears the selection. If it has nothing to do, it leaves the explorer. */
function escape({ panes, store }: Workspace) {
  const { selection } = store;
  if (panes.showsKeys.value) panes.showsKeys.value = false;
  else if (selection.picked.value) selection.jump(null);
  else return false;
  return true;
}

export function useKeys(root: HTMLElement) {
  const workspace = useWorkspace();

  /** Says whether the key was used. */
  function press(event: KeyboardEvent) {
    const { key, ctrlKey, metaKey, altKey } = event;
    const target = event.target as Element;
    const isChord = ctrlKey || metaKey;
    const isForControl =
      !isChord && CONTROL_KEYS.findLast(([selector]) => target.matches(selector))?.[1].test(key);
    if (event.defaultPrevented || takesText(target) || isForControl || isForNotebook(event))
      return false;
    if (key === "Escape") return escape(workspace);
    if (altKey || (workspace.actions.value.awaitsText && key.length === 1)) return false;
    const keys = keysOf(workspace, root, !!target.closest(".irl-pass-list"));
    const action = keys[(isChord ? "ctrl+" : "") + key.toLowerCase()];
    action?.(event);
    return !!action;
  }

  const listen = (event: KeyboardEvent) => press(event) && event.preventDefault();
  useLayoutEffect(() => root.addEventListener("keydown", listen), []);
}
