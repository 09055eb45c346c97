/** CodeMirror, set up for MLIR. The kernel sends this bundle when the editor is first opened. */

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import {
  highlightSelectionMatches,
  openSearchPanel,
  search,
  searchKeymap,
} from "@codemirror/search";
import { EditorState, StateEffect, StateField } from "@codemirror/state";
import type { Fault } from "../answers.ts";
import * as cm from "@codemirror/view";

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

const marks = TOKENS.map(([name]) => cm.Decoration.mark({ class: `irl-${name}` }));
const matcher = new cm.MatchDecorator({
  regexp: new RegExp(TOKENS.map(([, pattern]) => `(${pattern})`).join("|"), "g"),
  decoration: (match) => marks[match.slice(1).findIndex(Boolean)],
});
const colouring = cm.ViewPlugin.define(
  (view) => ({
    decorations: matcher.createDeco(view),
    update(update) {
      this.decorations = matcher.updateDeco(update, this.decorations);
    },
  }),
  { decorations: (plugin) => plugin.decorations },
);

/** A fault only tints its line. With a message inside the text, typing beside it joined lines. */
const setFaults = StateEffect.define<Fault[]>();
const faultLines = StateField.define({
  create: () => cm.Decoration.none,
  update(old, { effects, changes, newDoc }) {
    const faults = effects.find((effect) => effect.is(setFaults))?.value;
    const tints = faults?.map(({ line, severity }: Fault) => {
      const { from } = newDoc.line(Math.max(1, Math.min(line, newDoc.lines)));
      return cm.Decoration.line({ class: `irl-fault-${severity}` }).range(from);
    });
    return tints ? cm.Decoration.set(tints, true) : old.map(changes);
  },
  provide: (field) => cm.EditorView.decorations.from(field),
});

export type CodeEditor = ReturnType<typeof codeEditor>;

export function codeEditor(typed: () => void) {
  const extensions = [
    cm.lineNumbers(),
    history(),
    cm.drawSelection(),
    cm.highlightActiveLine(),
    highlightSelectionMatches(),
    bracketMatching(),
    search({ top: true }),
    cm.keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
    cm.EditorView.lineWrapping,
    cm.EditorView.contentAttributes.of({ "aria-label": "The module's text", tabindex: "0" }),
    EditorState.languageData.of(() => [{ commentTokens: { line: "//" } }]),
    cm.EditorView.updateListener.of((update) => update.docChanged && typed()),
    colouring,
    faultLines,
  ];
  const view = new cm.EditorView();
  return {
    element: view.dom,
    /** The text with its cursor and its undo history. */
    state: () => view.state,
    text: () => view.state.doc.toString(),
    open: (state: EditorState | string) =>
      view.setState(
        typeof state === "string" ? EditorState.create({ doc: state, extensions }) : state,
      ),
    /** In place of the whole text. Undo takes it back. */
    replace: (insert: string) =>
      view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert } }),
    showFaults: (faults: Fault[]) => view.dispatch({ effects: setFaults.of(faults) }),
    focus: () => view.focus(),
    search: () => openSearchPanel(view),

    /** Counted from 1. A cursor that is on that line stays where it is. */
    goToLine(number: number) {
      const { doc, selection } = view.state;
      const { from, to, text } = doc.line(Math.max(1, Math.min(number, doc.lines)));
      const { head } = selection.main;
      const anchor = from <= head && head <= to ? head : to - text.trimStart().length;
      view.dispatch({ selection: { anchor } });
      // CodeMirror's own way would scroll the notebook too.
      view.requestMeasure({
        read: () => view.lineBlockAt(Math.min(anchor, view.state.doc.length)),
        write({ top, bottom }) {
          const { scrollTop, clientHeight } = view.scrollDOM;
          if (top < scrollTop || bottom > scrollTop + clientHeight)
            view.scrollDOM.scrollTop = top - clientHeight / 3;
        },
      });
    },
  };
}
