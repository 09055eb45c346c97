/** CodeMirror, set up for MLIR. Its bundle is fetched from the kernel when it is first needed. */

import { h, icon } from "../../common/dom.js";

/** @import { Host } from "../types.js" */
/** @import { Fault } from "./types.js" */
/** @typedef {any} EditorState  a text with its cursor and its undo history */

const STRING = String.raw`"(?:[^"\\]|\\.)*"?`;
/** The classes of irlens/render/colouring.py, in the order in which they are tried. */
const TOKENS = Object.entries({
  comment: String.raw`//.*`,
  value: String.raw`%[\w$.\-]+(?:#\d+)?`,
  symbol: String.raw`\^[\w$.\-]+|@(?:${STRING}|[\w$.]+)`,
  key: String.raw`#[\w$.]+|[A-Za-z_][\w$.]*(?= =[^=])`,
  op: String.raw`"[\w$]+\.[\w$.]+"(?=\()|[A-Za-z_]\w*\.[\w$.]+|(?:module|return|call)\b`,
  string: STRING,
  type: String.raw`![\w$.]+|(?:tensor|memref|vector|complex|tuple)(?=<)|(?:(?:\d+|[?*])x(?![\dA-F]{4,}\b))+|(?:[su]?i\d+|b?f\d+\w*|tf32|index|none)\b`,
  word: String.raw`(?:attributes|private|public|applies|across|cond|do|else|dense\w*|array|loc|true|false)\b`,
  name: String.raw`[A-Za-z_][\w$]*`,
  number: String.raw`0x[\dA-Fa-f]+|-?\d+(?:\.\d*(?:[eE][+-]?\d+)?)?`,
  mark: String.raw`->|[=()[\]{}<>,:]`,
});

/** @type {(host: Host) => Promise<any>} */
export async function loadCodeMirror(host) {
  const { script } = await host.ask(["editor"]);
  const url = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  return import(url).finally(() => URL.revokeObjectURL(url));
}

/** @param {any} cm */
function colouring(cm) {
  const marks = TOKENS.map(([name]) => cm.Decoration.mark({ class: `irl-${name}` }));
  const matcher = new cm.MatchDecorator({
    regexp: new RegExp(TOKENS.map(([, pattern]) => `(${pattern})`).join("|"), "g"),
    decoration: (/** @type {string[]} */ match) => marks[match.slice(1).findIndex(Boolean)],
  });
  const plugin = (/** @type {any} */ view) => ({
    decorations: matcher.createDeco(view),
    /** @param {any} update */
    update(update) {
      this.decorations = matcher.updateDeco(update, this.decorations);
    },
  });
  return cm.ViewPlugin.define(plugin, { decorations: (/** @type {any} */ it) => it.decorations });
}

/**
 * Each fault stands under its line, and moves with it while the user types.
 * @param {any} cm
 */
function faultMarks(cm) {
  const replace = cm.StateEffect.define();
  /** @type {(doc: any, fault: Fault) => unknown[]} */
  function marks(doc, { line, severity, message }) {
    const { from, to } = doc.line(Math.max(1, Math.min(line, doc.lines)));
    const widget = new cm.WidgetType();
    widget.toDOM = () => h("div", { class: `fault ${severity}` }, icon(severity), message);
    return [
      cm.Decoration.line({ class: `irl-fault-${severity}` }).range(from),
      cm.Decoration.widget({ widget, block: true, side: 1 }).range(to),
    ];
  }
  const field = cm.StateField.define({
    create: () => cm.Decoration.none,
    /** @type {(old: any, change: any) => unknown} */
    update(old, { effects, changes, newDoc }) {
      /** @type {Fault[] | undefined} */
      const faults = effects.find((/** @type {any} */ one) => one.is(replace))?.value;
      const made = faults?.flatMap((fault) => marks(newDoc, fault));
      return made ? cm.Decoration.set(made, true) : old.map(changes);
    },
    provide: (/** @type {any} */ own) => cm.EditorView.decorations.from(own),
  });
  return { field, replace };
}

/**
 * Keys stay in the editor, except the two with which a notebook runs a cell and saves.
 * @type {(element: HTMLElement, run: () => unknown) => void}
 */
function fenceKeys(element, run) {
  const root = () => /** @type {HTMLElement} */ (element.closest(".irlens"));
  /** @param {KeyboardEvent} event */
  function before(event) {
    const isChord = event.ctrlKey || event.metaKey;
    const isInText = event.target instanceof HTMLElement && event.target.isContentEditable;
    if (event.key !== "Enter" || !(isChord || (event.shiftKey && isInText))) return;
    event.preventDefault();
    event.stopPropagation();
    if (isChord) return run();
    // The notebook takes no Shift+Enter from a text that is not a cell's.
    root().focus({ preventScroll: true });
    root().dispatchEvent(new KeyboardEvent("keydown", event));
  }
  element.addEventListener("keydown", before, { capture: true });
  element.addEventListener("keydown", (event) => {
    if ((event.ctrlKey || event.metaKey) && event.key === "s") return;
    event.stopPropagation();
    if (event.key === "Escape" && !event.defaultPrevented) root().focus({ preventScroll: true });
  });
}

/**
 * @param {any} cm  what `loadCodeMirror` gave
 * @param {HTMLElement} parent
 * @param {{typed: () => unknown, run: () => unknown}} on
 */
export function codeEditor(cm, parent, on) {
  const faults = faultMarks(cm);
  const extensions = [
    cm.lineNumbers(),
    cm.history(),
    cm.drawSelection(),
    cm.highlightActiveLine(),
    cm.highlightSelectionMatches(),
    cm.bracketMatching(),
    cm.search({ top: true }),
    cm.keymap.of([...cm.defaultKeymap, ...cm.historyKeymap, ...cm.searchKeymap]),
    cm.EditorView.lineWrapping,
    cm.EditorView.contentAttributes.of({ "aria-label": "The module's text" }),
    cm.EditorState.languageData.of(() => [{ commentTokens: { line: "//" } }]),
    cm.EditorView.updateListener.of((/** @type {any} */ update) => update.docChanged && on.typed()),
    colouring(cm),
    faults.field,
  ];
  const view = new cm.EditorView({ parent });
  fenceKeys(parent, on.run);

  return {
    /** @returns {EditorState} */
    state: () => view.state,
    /** @returns {string} */
    text: () => view.state.doc.toString(),
    /** @param {EditorState | string} state  or the text for a new one */
    open(state) {
      const isText = typeof state === "string";
      view.setState(isText ? cm.EditorState.create({ doc: state, extensions }) : state);
    },
    /** @param {string} insert  in place of the whole text; Undo takes it back */
    replace: (insert) => view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert } }),
    /** @param {Fault[]} all */
    showFaults: (all) => view.dispatch({ effects: faults.replace.of(all) }),
    /** @param {number} number  counted from 1; a cursor that is on that line stays where it is */
    goToLine(number) {
      const { doc, selection } = view.state;
      const { from, to, text } = doc.line(Math.max(1, Math.min(number, doc.lines)));
      const { head } = selection.main;
      const anchor = from <= head && head <= to ? head : to - text.trimStart().length;
      // CodeMirror's own way would scroll the notebook too.
      view.dispatch({ selection: { anchor } });
      view.requestMeasure({
        read: () => view.lineBlockAt(Math.min(anchor, view.state.doc.length)),
        write(/** @type {{top: number, bottom: number}} */ { top, bottom }) {
          const { scrollTop, clientHeight } = view.scrollDOM;
          if (top < scrollTop || bottom > scrollTop + clientHeight)
            view.scrollDOM.scrollTop = top - clientHeight / 3;
        },
      });
    },
    focus: () => view.focus(),
    search: () => cm.openSearchPanel(view),
  };
}
