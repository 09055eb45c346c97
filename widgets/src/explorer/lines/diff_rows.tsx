/** Two modules aligned by op, side by side or unified, with equal runs folded. */

import { useMemo, useRef, useState } from "preact/hooks";
import type { Diff, SideBySide } from "../../answers.ts";
import { Button, Check, IconButton, type Children } from "../../ui/controls.tsx";
import { useRedraw } from "../../ui/loading.tsx";
import { classes, item, plural } from "../../ui/words.ts";
import { asOp, nothingLit, type Picked } from "../state/selection.ts";
import { kept, useWorkspace } from "../state/workspace.ts";
import { following, useViewActions, type Finder, type Keys } from "../view.ts";
import {
  arrange,
  changes,
  CONTEXT,
  linesOn,
  placesOf,
  SIDES,
  type Item,
  type Place,
  type Side,
} from "./alignment.ts";
import { columnsOf, Line, marginsOf, type Listed } from "./line.tsx";
import { Rows, type Target } from "./rows.tsx";

/** In pixels: two texts of about 70 characters. */
const WIDE_ENOUGH_TO_SPLIT = 1100;
const COLOURS: Record<string, string> = { added: "good", removed: "error", changed: "warning" };
const SIGNS = { same: "", moved: "↕", added: "+", removed: "−" };

/** Where N, P or a search has led. The selection cannot say, as an op may have many lines. */
type Cursor = Place & { diff: Diff; picked: Picked; mark: "token" | "found" };

function useSplit() {
  const workspace = useWorkspace();
  const chosen = kept<boolean | null>(workspace, "split", () => null);
  const least = workspace.host.prefersSplit ? WIDE_ENOUGH_TO_SPLIT / 1.5 : WIDE_ENOUGH_TO_SPLIT;
  const isSplit = chosen.value ?? workspace.panes.viewWidth.value >= least;
  return { isOn: isSplit, toggle: () => void (chosen.value = !isSplit) };
}

export const SplitOption = () => <Check {...useSplit()}>Side by side</Check>;

/** Two modules that are no stages of the run on show. */
export const unselectable = ({ codes, diff }: SideBySide) => ({
  diff,
  sides: codes.map((code): Listed => ({ ...nothingLit(), code, marked: [], picked: null })),
});

type Props = Children & { diff: Diff; sides: Listed[]; keys?: Keys; whenSame?: string };

/** Its children stand first in its caption. */
export function DiffRows({ diff, sides, keys, whenSame = "No op differs.", children }: Props) {
  const { store, displays, panes } = useWorkspace();
  const display = displays.full;
  const rows = useRef<Rows>(null);
  const isSplit = useSplit().isOn;
  const wraps = display.useWraps(panes.viewWidth.value / (isSplit ? 2 : 1));
  const unfolded = useMemo(() => new Set<number>(), [diff]);
  const [, redraw] = useRedraw();
  const [moved, setCursor] = useState<Cursor | null>(null);
  const cursor =
    moved?.diff === diff && moved.picked === store.selection.picked.value ? moved : null;

  const textAt = ({ row, side }: Place): string | undefined =>
    sides[side].code.lines[linesOn(diff, side)[row]];
  const rowOf = (side: Side, op: number) =>
    op > 0 ? linesOn(diff, side).indexOf(sides[side].code.starts[op]) : -1;
  /** The selected op's first lines, with the side on which it was picked first. */
  const isPickedLeft = asOp(sides[0].picked)?.stage === sides[0].entry?.base;
  const selected = (isPickedLeft ? SIDES : SIDES.toReversed())
    .map((side) => ({ row: rowOf(side, sides[side].op), side }))
    .filter(({ row }) => row >= 0);
  const here = cursor ?? selected[0];
  for (const { row } of cursor ? [cursor, ...selected] : selected)
    for (let near = row - CONTEXT; near <= row + CONTEXT; near++) unfolded.add(near);
  const adjoints = new Set([...sides[1].adjoints].map((op) => rowOf(1, op)));
  const items = arrange(diff, adjoints, unfolded, isSplit);
  const striped = marginsOf(
    sides.flatMap(({ marked }) => marked.filter(({ overlay }) => overlay.paints === "edge")),
  );
  const margins = [...new Map(striped.map((margin) => [margin.name, margin])).values()];

  function moveTo({ row, side }: Place, mark: Cursor["mark"]) {
    const [line, { entry, code }] = [linesOn(diff, side)[row], sides[side]];
    if (entry) store.selection.set(store.at(code.owners[line], entry.id), side ? line : -1);
    setCursor({ row, side, mark, diff, picked: store.selection.picked.value });
  }

  function nextChange(direction: 1 | -1) {
    const row = following(changes(diff), here?.row ?? -1, direction);
    if (row !== undefined) moveTo({ row, side: diff.right[row] >= 0 ? 1 : 0 }, "token");
  }

  const position = ({ row, side }: Place) => 2 * row + side;
  const holds = (query: string) => (place: Place) => !!textAt(place)?.toLowerCase().includes(query);
  const finder: Finder = {
    subject: useMemo(() => ({}), [diff, isSplit]),
    find: (query) => placesOf(diff, holds(query), isSplit).map(position),
    here: here ? position(here) : -1,
    go: (to) => moveTo({ row: Math.floor(to / 2), side: to % 2 ? 1 : 0 }, "found"),
  };
  const own = { n: () => nextChange(1), p: () => nextChange(-1), ...keys };
  useViewActions({ keys: { ...own, "ctrl+a": () => rows.current?.markAll() }, finder });

  function cell(row: number, side: Side) {
    const [line, kind] = [linesOn(diff, side)[row], item(diff.kinds, row)];
    if (line < 0) return <div class="irl-line irl-blank" />;
    const change = kind === "same" || kind === "moved" ? kind : side ? "added" : "removed";
    const look = classes(change, cursor?.row === row && cursor.side === side && "here");
    return (
      <Line
        scene={sides[side]}
        sign={SIGNS[change]}
        spans={diff.spans[row]?.[side]}
        {...{ line, display, margins, look, side }}
      />
    );
  }

  function drawn({ row, side, folded }: Item) {
    if (side !== undefined) return cell(row, side);
    if (!folded) return <div class="irl-pair">{SIDES.map((one) => cell(row, one))}</div>;
    function unfold() {
      for (let at = row; at < row + folded!; at++) unfolded.add(at);
      redraw();
    }
    return <Button look="irl-fold" label={`⋯ ${plural(folded, "unchanged line")}`} act={unfold} />;
  }

  function linesOf(index: number, pane: number) {
    const { row, side = isSplit && pane === 0 ? 0 : 1, folded = 1 } = items[index];
    const lines = linesOn(diff, side).slice(row, row + folded);
    return lines.flatMap((line) => sides[side].code.lines[line] ?? []);
  }

  function target(): Target {
    const wanted = here?.row ?? changes(diff)[0];
    const when = [diff, cursor ?? wanted, isSplit];
    const first = items.findIndex(({ row, folded }) => row === wanted && !folded);
    if (!cursor) return { when, row: Math.max(0, first) };
    // In a unified diff a deletion within a line is marked only in the old line, just above.
    const isOnlyOld = cursor.mark === "token" && !diff.spans[cursor.row]?.[1].length;
    const row = isSplit || isOnlyOld || items[first].side === cursor.side ? first : first + 1;
    const mark = `mark.irl-${cursor.mark}`;
    const parts = [`[data-side="${cursor.side}"] ${mark}`, mark];
    return { when, row, stretch: [first, row], parts };
  }

  const counts = Object.entries(diff.counts).filter(([, count]) => count);
  return (
    <>
      <div class="irl-banner">
        {children}
        <span class="irl-counts">
          {counts.map(([kind, count]) => (
            <span class={classes(COLOURS[kind])}>
              {count} {kind}
            </span>
          ))}
          {!counts.length && whenSame}
        </span>
        <span class="irl-buttons">
          <IconButton icon="up" title="Previous change (P)" onClick={() => nextChange(-1)} />
          <IconButton icon="down" title="Next change (N)" onClick={() => nextChange(1)} />
        </span>
      </div>
      <Rows
        handle={rows}
        label="Lines of the diff"
        count={items.length}
        row={(index) => drawn(items[index])}
        wraps={wraps}
        columns={Math.max(...sides.map(columnsOf))}
        panes={isSplit ? 2 : 1}
        target={target()}
        texts={{ subject: `${sides.map(({ entry }) => entry?.base)} ${isSplit}`, linesOf }}
      />
    </>
  );
}
