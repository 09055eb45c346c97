/** The keyboard, and the card that lists its keys. */

import { h } from "../common/dom.js";
import { isForNotebook, keepKeys, takesText } from "../common/focus.js";
import { litOps } from "./scene.js";
import { linesOf, nextLine } from "./source_lines.js";

/** @import { Store } from "./store.js" */
/** @import { Landmark } from "./types.js" */
/** @typedef {Record<string, (event: KeyboardEvent) => unknown>} Keys */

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
  ["[ ]", "fold the pass list, the inspector"],
  ["F", "next finding"],
  ["/", "search"],
  ["Esc", "clear the selection; with none, back to the notebook"],
];

const WITH_A_KERNEL = [
  ["Ctrl+Enter", "in Edit, run the rest of the pipeline"],
  ["Shift+E", "change the passes: Space switches one, Alt+↑ ↓ move it"],
];

/**
 * @param {{name: string, key?: string}[]} views
 * @param {boolean} live
 */
export function keyCard(views, live) {
  const letters = views.map(({ key }) => key?.toUpperCase()).join(" ");
  const rows = [
    [letters, views.map(({ name }) => name).join(", ")],
    ...CARD,
    ...(live ? WITH_A_KERNEL : []),
  ].flatMap(([keys, what]) => [
    h("dt", {}, ...keys.split(" ").map((key) => h("kbd", {}, key))),
    h("dd", {}, what),
  ]);
  return h("dl", { class: "card", hidden: true }, ...rows);
}

/**
 * The keys that need nothing but the store.
 * @param {Store} store
 * @returns {Keys}
 */
export function navigation(store) {
  /** @param {Landmark} mark */
  const jump = (mark) => () => {
    const id =
      store.summary.landmarks[mark] ?? (mark === "final" ? store.summary.stages.at(-1)?.id : null);
    return id && store.go(id);
  };
  /** @type {(direction: 1 | -1) => (event: KeyboardEvent) => unknown} */
  const vertical = (direction) => (event) => {
    if (event.target instanceof Element && event.target.closest(".irl-pass-list"))
      return store.step(direction, event.shiftKey);
    if (!store.scene) return;
    if (store.sourceLine) {
      const line = nextLine(store.scene.code, store.sourceLine, direction);
      return line && store.selectLine(line);
    }
    const { code, op } = store.scene;
    let next = Math.max(op, 0) + direction;
    while (next > 0 && next < code.starts.length && code.owners[code.starts[next]] !== next)
      next += direction;
    return next > 0 && next < code.starts.length && store.select(next);
  };
  return {
    arrowleft: (event) => store.step(-1, event.shiftKey),
    arrowright: (event) => store.step(1, event.shiftKey),
    arrowup: vertical(-1),
    arrowdown: vertical(1),
    home: jump("input"),
    b: jump("before"),
    a: jump("after"),
    end: jump("final"),
    o() {
      const [id, inner] = store.stage.split(".");
      const { failure, stages } = store.summary;
      if (inner !== undefined || store.entry(id).opens) store.toggle(id);
      else if (failure?.opens) store.toggle(String(stages.length));
    },
    l() {
      if (!store.scene || store.sourceLine) return;
      const { code, op } = store.scene;
      const line = linesOf(code, op)[0] ?? nextLine(code, { file: 0, line: 0 }, 1);
      if (store.picked) store.trail.push(store.picked);
      return line && store.selectLine(line);
    },
    enter() {
      if (store.sourceLine && store.scene) {
        const [first] = litOps(store.scene);
        return first !== undefined && store.jump(first);
      }
      const value = store.scene?.code.operands[store.scene.op]?.[0];
      return value !== undefined && store.jumpToValue(value);
    },
    backspace: () => store.back(),
    escape: () => store.picked !== null && store.clear(),
  };
}

/** @type {[string, RegExp][]} the keys that work a control which has the focus */
const CONTROL_KEYS = [
  ["button, summary, input", /^(Enter| )$/],
  ["select", /^(Enter| |ArrowUp|ArrowDown|Home|End)$/],
  ["[type=range]", /^(Arrow\w+|Home|End)$/],
];

/** @param {KeyboardEvent} event */
function worksControl({ target, key }) {
  if (takesText(target)) return true;
  if (!(target instanceof Element)) return false;
  const kind = CONTROL_KEYS.findLast(([selector]) => target.matches(selector));
  return kind !== undefined && kind[1].test(key);
}

/**
 * Esc closes what is open, else does its action, and if that has nothing to do leaves the explorer.
 * @type {(root: HTMLElement, event: KeyboardEvent, action: Keys[string]) => void}
 */
function escape(root, event, action) {
  const open = root.querySelector(".irl-card:not([hidden])");
  if (open instanceof HTMLElement) {
    root.focus({ preventScroll: true });
    open.hidden = true;
  }
  if (open || action(event)) event.preventDefault();
}

/**
 * @param {HTMLElement} root
 * @param {() => Keys} keys
 */
export function listen(root, keys) {
  root.addEventListener("keydown", (event) => {
    const isChord = event.ctrlKey || event.metaKey || event.altKey || isForNotebook(event);
    const action = keys()[event.key.toLowerCase()];
    if (!action || isChord || event.defaultPrevented || worksControl(event)) return;
    if (event.key === "Escape") return escape(root, event, action);
    event.preventDefault();
    action(event);
  });
  keepKeys(root);
}
