/** The user's source files, one below the other, with how many ops each line has. */

import type { ComponentChild } from "preact";
import { useMemo } from "preact/hooks";
import type { SourceFile } from "../../answers.ts";
import { useLoaded } from "../../ui/loading.tsx";
import { classes, item, plural, short } from "../../ui/words.ts";
import { compare, linesOf, opsOf, type SourceLine } from "../ir/source_lines.ts";
import { asOp, asSourceLine } from "../state/selection.ts";
import type { Scene } from "../state/store.ts";
import { kept, useStore } from "../state/workspace.ts";
import { Rows } from "./rows.tsx";

/** A column of op counts. */
export type Tally = {
  scene: Scene;
  title: string;
  colour?: string;
  counts?: (op: number) => boolean;
};
/** Columns before the text, and the line to show first. */
export type Beside = {
  heading: ComponentChild;
  cell: (at: SourceLine) => ComponentChild;
  start?: SourceLine;
};
type Props = { scene: Scene; tallies: Tally[]; beside?: Beside };
type Row = { kind: "file" | "gap" | "line"; file: number; index: number };

/** The run's files, with those that the user had us read from disk. */
export function useSourceFiles() {
  const store = useStore();
  const read = kept<number[]>(store, "files read", () => []);
  const load = async () => {
    const { files } = await store.ask(["sources"]);
    return Promise.all(
      files.map((file, at) => (read.value.includes(at) ? store.ask(["source_on_disk", at]) : file)),
    );
  };
  return { ...useLoaded(load, [store, read.value]), read };
}

function rowsOf({ numbers, note }: SourceFile, file: number): Row[] {
  const lines = numbers.flatMap((number, index): Row[] => {
    const line: Row = { kind: "line", file, index };
    return !note && numbers[index - 1] < number - 1 ? [{ kind: "gap", file, index }, line] : [line];
  });
  return [{ kind: "file", file, index: -1 }, ...lines];
}

function coloured({ lines, runs }: SourceFile, index: number) {
  const line = lines[index];
  const indent = line.length - line.trimStart().length;
  let end = 0;
  const tokens = item(runs, index).map(([length, name]) => (
    <span class={classes(name)}>{line.slice(Math.max(end, indent), (end += length))}</span>
  ));
  return (
    <span class="irl-text">
      <span class="irl-indent">{line.slice(0, indent)}</span>
      {tokens}
      {line.slice(Math.max(end, indent))}
    </span>
  );
}

/** Stands in for a text that is not known. */
function opNames({ code }: Scene, at: SourceLine) {
  const names = new Set(opsOf(code, at).map((op) => short(item(code.names, op))));
  names.delete("constant");
  return (
    <span class="irl-text irl-stand-in">
      {[...names].slice(0, 3).join(", ")}
      {names.size > 3 && "…"}
    </span>
  );
}

const count = ({ colour }: Tally, text: string | number, title?: string) => (
  <span class="irl-count" title={title} style={{ color: colour ? `var(--irl-${colour})` : "" }}>
    {text || ""}
  </span>
);

export function SourcePane({ scene, tallies, beside }: Props) {
  const [store, { latest: files = [], isPending, error, read }] = [useStore(), useSourceFiles()];
  const { picked } = scene;
  const list = useMemo(() => files.flatMap(rowsOf), [files]);
  /** The selected line or, for an op, its line and those of its callers. */
  const { latest: lit = [] } = useLoaded(async () => {
    const [at, line] = [asOp(picked), asSourceLine(picked)];
    if (!at || at.argument !== undefined) return line ? [line] : [];
    return linesOf(await store.ask(["code", at.stage]), at.op);
  }, [picked]);
  const lineOf = ({ file, index }: Row) => ({ file, line: files[file].numbers[index] });

  function row(position: number) {
    const { kind, file, index } = list[position];
    const { label, path, note, canRead, lines } = files[file];
    if (kind === "gap") return <div class="irl-gap">⋯</div>;
    if (kind === "file")
      return (
        <div class="irl-file">
          <b title={path}>{label}</b>
          {note && <span class="irl-muted">{note}</span>}
          {canRead && (
            <button title={path} onClick={() => (read.value = [...read.value, file])}>
              Read the file
            </button>
          )}
        </div>
      );
    const at = lineOf(list[position]);
    const depth = lit.findIndex((line) => !compare(line, at));
    return (
      <div
        class={classes("line", depth === 0 && "selected", depth > 0 && "caller")}
        data-line={at.line}
        aria-current={!depth}
        onClick={() => getSelection()?.isCollapsed && store.selection.set(at)}
      >
        {beside?.cell(at)}
        <span class="irl-lineno">{at.line}</span>
        <span class="irl-sign">{depth > 0 && <span title="Calls what is selected">↳</span>}</span>
        <span class="irl-clip">
          {lines[index] ? coloured(files[file], index) : opNames(scene, at)}
        </span>
        {tallies.map((tally) => {
          const { length } = opsOf(tally.scene.code, at).filter(tally.counts ?? (() => true));
          return count(tally, length, `${tally.title}: ${plural(length, "op")}`);
        })}
      </div>
    );
  }

  const textOf = (at: number) =>
    list[at].kind === "line" ? [files[list[at].file].lines[list[at].index]] : [];
  const find = (test: (at: SourceLine) => unknown) =>
    list.findIndex((one) => one.kind === "line" && test(lineOf(one)));
  // With no selection, it starts just above the first line that has ops.
  const wanted = lit[0] ?? beside?.start;
  const first = find((at) => (wanted ? !compare(wanted, at) : opsOf(scene.code, at).length));
  const target = picked
    ? { when: [lit, list], row: lit.length ? first : -1 }
    : { when: [files.length], row: first > 4 ? first - 2 : -1, atTop: true };
  const problem = error
    ? `Could not show the source: ${error}`
    : !isPending && !files.length && "No op has a source location, so there is no source to show.";
  return (
    <section
      class="irl-pane irl-source-pane"
      aria-label="Source files"
      aria-busy={isPending}
      style={{ "--irl-rows": list.length }}
    >
      <div class="irl-caption">
        {beside?.heading}
        <b>Source</b>
        <span class="irl-tools">{tallies.map((tally) => count(tally, tally.title))}</span>
      </div>
      {problem && <div class="irl-file">{problem}</div>}
      <Rows
        label="Source lines"
        count={list.length}
        row={row}
        wraps
        target={target}
        texts={{ subject: "source", linesOf: textOf }}
      />
    </section>
  );
}
