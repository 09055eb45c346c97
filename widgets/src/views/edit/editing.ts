/** One editor serves every stage and run, and so keeps its undo history when an edit is run. */

import { signal } from "@preact/signals";
import type { Editable } from "../../answers.ts";
import type { codeEditor, CodeEditor } from "../../entries/editor.ts";
import type { Store } from "../../explorer/state/store.ts";
import { keep, typedOn } from "./drafts.ts";

export class Editing {
  readonly isEdited = signal(false);
  /** Whether the browser could store the edit. */
  readonly isKept = signal(true);
  editor: CodeEditor | null = null;
  /** What the text in the editor was made from. */
  original: Editable | null = null;
  /** The text that was last given to the kernel. */
  sent: string | null = null;
  /** Of other texts, by their digest. */
  #states = new Map<string, ReturnType<CodeEditor["state"]>>();

  /** CodeMirror is in no widget's first message, so the kernel sends it when it is first needed. */
  async load({ ask }: Store) {
    if (this.editor) return;
    const url = URL.createObjectURL(
      new Blob([(await ask(["editor"])).script], { type: "text/javascript" }),
    );
    const bundle: { codeEditor: typeof codeEditor } = await import(url).finally(() =>
      URL.revokeObjectURL(url),
    );
    this.editor ??= bundle.codeEditor(() => this.#typed());
  }

  open(next: Editable) {
    const [editor, old] = [this.editor!, this.original];
    if (old && next.text === this.sent) {
      // What was run is now the stage's own text. The editor stays as it is, with any later typing.
      keep(old, next.text, next.digest);
      keep(next, editor.text());
      this.#states.delete(old.digest);
      this.sent = null;
    } else if (old?.digest !== next.digest) {
      if (old) this.#states.set(old.digest, editor.state());
      editor.open(this.#states.get(next.digest) ?? typedOn(next) ?? next.text);
    }
    this.original = next;
    this.isEdited.value = editor.text() !== next.text;
    // Their lines are those of the text that was run.
    if (!this.isEdited.value) editor.showFaults(next.faults);
  }

  #typed() {
    const text = this.editor!.text();
    this.isKept.value = keep(this.original!, text);
    this.isEdited.value = text !== this.original!.text;
  }
}
