/** One line of IR, coloured and clickable, as the views and the inspector show it. */

import { batch } from "@preact/signals";
import type { ComponentChild } from "preact";
import type { Mark } from "../../answers.ts";
import type { Children } from "../../ui/controls.tsx";
import { classes, item } from "../../ui/words.ts";
import { valueNamed } from "../ir/arguments.ts";
import { longestLine, printedAs } from "../ir/ops.ts";
import type { Marked, Marks } from "../state/overlays.ts";
import type { Scene } from "../state/store.ts";
import { useStore } from "../state/workspace.ts";
import type { Display } from "./display.ts";
import { commonplaces, matches, stretches, type Span } from "./stretches.ts";

/** The signature of a model's function has thousands of tokens, which would slow every step. */
const MOST_COLOURED = 400;

/** A module that is no stage of the run on show has no entry, and nothing in it can be selected. */
export type Listed = Omit<Scene, "entry" | "line"> & Partial<Pick<Scene, "entry">>;
type Layers = Record<"token" | "found" | "unshown" | "elided", Span[]>;
/** An overlay's column. */
export type Margin = { name: string; width: number; hasStripe: boolean };

export const InColour = ({ mark, look, children }: Children & { mark: Mark; look?: string }) => (
  <span class={look} title={mark[0]} style={{ color: `var(--irl-${mark[2]})` }}>
    {children}
  </span>
);

/** The longest sign, or text. */
const longest = ({ pool }: Marks, part: 1 | 3) =>
  pool.reduce((most, mark) => Math.max(most, mark?.[part].length ?? 0), 0);

export const marginsOf = (marked: Marked[]): Margin[] =>
  marked
    .map(({ overlay, marks }) => ({
      name: overlay.name,
      width: longest(marks, 1),
      hasStripe: overlay.paints === "edge",
    }))
    .filter(({ width }) => width);

/** The most characters that a line takes, with its overlays. */
export const columnsOf = ({ code, marked }: Listed) =>
  marked.reduce(
    (sum, { marks }) => sum + longest(marks, 1) + longest(marks, 3) + 2,
    longestLine(code),
  );

/** A part that holds a change or a search's match stays in sight. */
function layersOf(text: string, token: Span[], query: string, display: Display): Layers {
  const found = matches(text, query);
  const unmarked = (spans: Span[]) =>
    spans.filter(
      ([start, end]) => ![...token, ...found].some(([from, to]) => from < end && to > start),
    );
  const elided = display.attributes.value ? [] : unmarked(stretches(text, "attributes"));
  const hidden = [
    ...(display.types.value ? [] : stretches(text, "types")),
    ...(display.isTerse ? commonplaces(text) : []),
  ];
  return { token, found, elided, unshown: [...elided, ...unmarked(hidden)] };
}

/** A stretch of a line, cut where a layer starts or ends. Hidden text stays in the DOM, for copying. */
function pieces(text: string, start: number, end: number, layers: Layers, cuts: number[]) {
  const parts: ComponentChild[] = [];
  for (const cut of [...cuts.filter((at) => at > start && at < end), end]) {
    const isIn = (name: keyof Layers) =>
      layers[name].some(([from, to]) => from <= start && start < to);
    const piece = text.slice(start, cut);
    const marks = classes(isIn("token") && "token", isIn("found") && "found");
    const elided = layers.elided.find(([from]) => from === start);
    if (elided) parts.push(<span class="irl-ellipsis" title={text.slice(...elided)} />);
    if (isIn("unshown")) parts.push(<span class="irl-unshown">{piece}</span>);
    else parts.push(marks ? <mark class={marks}>{piece}</mark> : piece);
    start = cut;
  }
  return parts;
}

export function lineText({ code, op, argument }: Listed, line: number, layers?: Layers) {
  const echoed = argument.length || op <= 0 ? argument : code.results[op];
  const [text, owner] = [code.lines[line], code.owners[line]];
  const cuts = [...new Set(Object.values(layers ?? {}).flat(2))].sort((a, b) => a - b);
  const tokens = [];
  let start = 0;
  for (const run of item(code.runs, line)) {
    if (start === text.length) break;
    const [length, name] = start < MOST_COLOURED ? run : [text.length - start, ""];
    const word = text.slice(start, start + length);
    const value = name === "value" ? valueNamed(code, line, word) : -1;
    const about = value >= 0 && {
      title: [item(code.values.types, value), code.values.labels[value]].filter(Boolean).join("  "),
      "data-definer": code.results[owner].includes(value) ? undefined : value,
    };
    tokens.push(
      <span class={classes(name, echoed.includes(value) && "echo")} {...about}>
        {layers && cuts.length ? pieces(text, start, start + length, layers, cuts) : word}
      </span>,
    );
    start += length;
  }
  return tokens;
}

type Props = {
  scene: Listed;
  line: number;
  display: Display;
  margins: Margin[];
  look?: string;
  sign?: string;
  /** The stretches that changed, and the side of the diff that it is on. */
  spans?: Span[];
  side?: number;
  /** Whether a click makes its stage the one on show. */
  takesStage?: boolean;
};

/** A click selects its op or, on a value, the op that computes it or the argument that it is. */
export function Line(props: Props) {
  const { scene, line, display, margins, look, sign, spans = [], side, takesStage } = props;
  const store = useStore();
  const { code, entry, marked } = scene;
  const op = code.owners[line];
  const isFirst = code.starts[op] === line;
  const marks = new Map(
    marked.map(({ overlay, marks }) => [overlay.name, op >= 0 ? item(marks, op) : null]),
  );
  const isSelected = scene.op > 0 && op === printedAs(code, scene.op);
  const [isAdjoint, isPrimal] = [scene.adjoints.has(op), scene.primals.has(op)];
  const isDim =
    op > 0 && marked.some(({ overlay }) => overlay.paints === "dim" && marks.get(overlay.name));

  function onClick({ target }: MouseEvent) {
    if (!entry || !getSelection()?.isCollapsed) return; // The user may be marking text to copy.
    const value = (target as Element).closest<HTMLElement>("[data-definer]")?.dataset.definer;
    batch(() => {
      if (takesStage) store.go(entry.id);
      store.selection.set(store.at(op, entry.id));
      if (value) store.selection.jump(store.atValue({ ...scene, entry }, Number(value)));
    });
  }

  function margin({ name, width, hasStripe }: Margin) {
    const mark = marks.get(name);
    const style = { "--irl-width": `${width}ch`, color: mark ? `var(--irl-${mark[2]})` : "" };
    const own = classes("margin", mark && hasStripe && "stripe");
    return (
      <span class={own} style={style} title={mark?.[0]}>
        {isFirst && mark?.[1]}
      </span>
    );
  }

  const notes = [...marks.values()].flatMap((mark) => (isFirst && mark?.[3] ? [mark] : []));
  const isLong = op > 0 && code.lines[line].length > MOST_COLOURED;
  const lit = classes(isSelected && "selected", isAdjoint && "adjoint", isPrimal && "primal");
  return (
    <div
      class={`${classes("line", isDim && "dim", isLong && "long")} ${lit} ${look ?? ""}`}
      data-op={op}
      data-side={side}
      aria-current={isSelected}
      title={display.isTerse ? code.lines[line].trim().slice(0, 400) : undefined}
      onClick={onClick}
    >
      <span class="irl-lineno">{line + 1}</span>
      <span class="irl-sign">
        {sign}
        {isAdjoint && <b title="Differentiates what is selected">∂</b>}
        {isPrimal && <b title="Computes what is selected">•</b>}
      </span>
      {margins.map(margin)}
      <span class="irl-clip">
        <span class="irl-text">
          {lineText(scene, line, layersOf(code.lines[line], spans, store.query.value, display))}
        </span>
        {notes.map((mark) => (
          <InColour mark={mark} look="irl-annotation">
            {mark[3]}
          </InColour>
        ))}
      </span>
    </div>
  );
}
