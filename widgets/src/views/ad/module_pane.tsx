/** One of the AD view's two modules: short lines, with unused functions folded away. */

import { useSignal, type Signal } from "@preact/signals";
import type { ComponentChild, RefObject } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { isConstant, leftovers, phaseOf } from "../../explorer/ir/ops.ts";
import { columnsOf, Line, marginsOf } from "../../explorer/lines/line.tsx";
import { Rows, type Target } from "../../explorer/lines/rows.tsx";
import { asOp, mainOps } from "../../explorer/state/selection.ts";
import type { Scene } from "../../explorer/state/store.ts";
import { useStore, useWorkspace } from "../../explorer/state/workspace.ts";
import type { SceneProps } from "../../explorer/view.ts";
import { plural } from "../../ui/words.ts";

const NEAR = 8;

type Props = SceneProps & {
  title: string;
  /** Stands in place of the title. */
  switcher: ComponentChild;
  /** Given if its stage is the one on show, to hold its rows. */
  current?: RefObject<Rows | null>;
};

function targetIn(scene: Scene, list: number[], lit: number[]): Target {
  const { code, entry, op, picked, line, adjoints } = scene;
  const when = [entry.base, picked, line];
  const rowOf = (one: number) => list.indexOf(code.starts[one]);
  if (line >= 0) return { when, row: list.indexOf(line), parts: ["mark.irl-found"] };
  // What the user has just clicked must stay under the mouse.
  if (asOp(picked)?.stage === entry.base) return { when, row: rowOf(op) };
  if (!picked) {
    // The derivative comes last in its module, and is what there is to see.
    const first = code.parents.findIndex((_, one) => phaseOf(code, one) && !isConstant(code, one));
    return { when: [entry.base], row: first < 0 ? 0 : rowOf(first) - 1, atTop: true };
  }
  // If they do not all fit, go to where the adjoints stand closest together.
  const rows = adjoints.size ? lit.filter((row) => adjoints.has(code.owners[list[row]])) : lit;
  const crowd = rows.map(
    (row, at) => rows.slice(at, at + NEAR).filter((one) => one < row + NEAR).length,
  );
  return {
    when,
    row: rows[crowd.indexOf(Math.max(...crowd))] ?? lit[0] ?? -1,
    stretch: [lit[0], lit[lit.length - 1]],
  };
}

export function ModulePane({ scene, title, switcher, current }: Props) {
  const display = useWorkspace().displays.terse;
  const query = useStore().query.value;
  const { code, entry } = scene;
  const [unfolded, setUnfolded] = useState<string[]>([]);
  const own = useRef<Rows>(null);
  const rows = current ?? own;
  const sight = useSignal("0 Infinity");
  /** Its lines, with a folded function as the negative of its op. */
  const list = useMemo(() => {
    const unused = leftovers(code);
    return code.owners.flatMap((owner, line) => {
      const home = unused[owner];
      if (line < code.starts[0] && !query) return [];
      if (!home || home === unused[scene.op] || unfolded.includes(`${entry.base} ${home}`))
        return [line];
      return line === code.starts[home] ? [-home] : [];
    });
  }, [code, scene.op, !query, unfolded]);
  const starts = new Set(
    [scene.op, ...mainOps(scene, code)].map((op) => op > 0 && code.starts[op]),
  );
  const lit = list.flatMap((line, row) => (starts.has(line) ? [row] : []));
  const margins = marginsOf(scene.marked);

  function row(index: number) {
    const line = list[index];
    if (line >= 0) return <Line takesStage {...{ scene, line, display, margins }} />;
    return (
      <button
        class="irl-fold"
        title="Nothing calls it now"
        onClick={() => setUnfolded([...unfolded, `${entry.base} ${-line}`])}
      >
        ⋯ @{code.functions[-line]}, as it was before AD
      </button>
    );
  }

  const linesOf = (index: number) => (list[index] < 0 ? [] : [code.lines[list[index]]]);
  return (
    <section class="irl-pane" aria-label={title}>
      <div class="irl-caption" aria-current={!!current}>
        {switcher || <b>{title}</b>}
        <span class="irl-muted irl-cut">
          {entry.id} {entry.name}
        </span>
        <Beyond lit={lit} sight={sight} reveal={(index) => rows.current?.reveal(index)} />
      </div>
      <Rows
        handle={rows}
        label={`Lines ${title}`}
        count={list.length}
        row={row}
        columns={columnsOf(scene)}
        wraps={display.wraps}
        texts={{ subject: entry.base, linesOf }}
        target={targetIn(scene, list, lit)}
        onSight={(first, last) => (sight.value = `${first} ${last}`)}
      />
    </section>
  );
}

/** A line's adjoints are far from its primal ops, so this says how many are out of sight. */
function Beyond({
  lit,
  sight,
  reveal,
}: {
  lit: number[];
  sight: Signal<string>;
  reveal: (row: number) => void;
}) {
  const [first, last] = sight.value.split(" ").map(Number);
  const pointer = (arrow: string, rows: number[]) =>
    rows.length > 0 && (
      <button class="irl-beyond" onClick={() => reveal(rows[0])}>
        {arrow} {plural(rows.length, "more op")}
      </button>
    );
  return (
    <span class="irl-tools">
      {pointer("↑", lit.filter((row) => row < first).reverse())}
      {pointer(
        "↓",
        lit.filter((row) => row > last),
      )}
    </span>
  );
}
