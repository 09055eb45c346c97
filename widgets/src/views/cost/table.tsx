/** A table of costs that can be sorted, and whose rows select their ops. */

import type { ComponentChild } from "preact";
import { useMemo, useState } from "preact/hooks";
import { Rows } from "../../explorer/lines/rows.tsx";
import type { Scene } from "../../explorer/state/store.ts";
import { useStore } from "../../explorer/state/workspace.ts";
import { useViewActions } from "../../explorer/view.ts";
import { useSorting } from "../../ui/sorting.tsx";
import { classes, short } from "../../ui/words.ts";

const WIDEST = 24;

export type Column<Row> = {
  heading: string;
  text: (row: Row) => string;
  /** Of a figure, which is sorted by this and set flush right. */
  amount?: (row: Row) => number;
  look?: string;
  /** Stands in place of the text. */
  cell?: (row: Row, picking: Picking<Row>) => ComponentChild;
};

/** Which row was picked last, and which op is selected. Several rows may have one op. */
export type Picking<Row> = {
  picked: Row | null;
  pick: (row: Row, op: number) => void;
  isSelected: (op: number) => boolean;
  /** Whether it belongs to the selected op or line. */
  isKin: (op: number) => boolean;
};

/** For rows about the ops of `stage`. */
export function usePicking<Row>(scene: Scene, stage: string | null): Picking<Row> {
  const store = useStore();
  const [picked, setPicked] = useState<Row | null>(null);
  const isHere = (op: number) => op > 0 && !!stage && scene.entry.base === store.entry(stage).base;
  return {
    picked,
    pick(row, op) {
      setPicked(row);
      if (stage && op > 0) store.jump(op, stage);
    },
    isSelected: (op) => isHere(op) && op === scene.op,
    isKin: (op) => isHere(op) && (scene.primals.has(op) || scene.adjoints.has(op)),
  };
}

type BarProps = { share: number; look?: string; title?: string; onClick?: () => void };

export const Bar = ({ share, look, ...more }: BarProps) => (
  <span class={classes("cost-bar", look)} style={{ width: `${100 * share}%` }} {...more} />
);

type Props<Row> = {
  label: string;
  picking: Picking<Row>;
  rows: Row[];
  /** The first is a figure, and has a bar. One that is empty throughout is left out. */
  columns: Column<Row>[];
  opsOf: (row: Row) => number[];
  /** Stands below the table, for the row that was picked. */
  detail?: (row: Row) => string;
};

export function CostTable<Row>(props: Props<Row>) {
  const { label, picking, rows, columns, opsOf, detail } = props;
  const { picked, isSelected, isKin } = picking;
  const shown = useMemo(() => columns.filter(({ text }) => rows.some(text)), [rows]);
  const sorting = useSorting<Row>((row, by) => {
    const { amount, text } = columns.find(({ heading }) => heading === by)!;
    return amount ? amount(row) : text(row) || null;
  });
  const sorted = useMemo(() => sorting.sorted(rows), [rows, sorting.order]);
  const amount = shown[0]?.amount ?? (() => 0);
  const largest = useMemo(() => rows.reduce((most, row) => Math.max(most, amount(row)), 0), [rows]);
  const widths = useMemo(() => shown.map((column) => widthOf(column, rows)), [rows]);

  const pick = (row: Row | undefined) => row && picking.pick(row, opsOf(row)[0]);
  const position = picked ? sorted.indexOf(picked) : -1;
  useViewActions({
    keys: {
      arrowdown: () => pick(sorted[position + 1]),
      arrowup: () => pick(sorted[Math.max(0, position - 1)]),
    },
  });

  function draw(index: number) {
    const row = sorted[index];
    const look = opsOf(row).some(isSelected) ? "selected" : isKin(opsOf(row)[0]) && "kin";
    return (
      <div class={classes("cost-row", look)} onClick={() => pick(row)}>
        <span class="irl-cost-track">
          {amount(row) > 0 && <Bar share={amount(row) / largest} />}
        </span>
        {shown.map(({ text, amount, look, cell }) => (
          <span class={classes(amount && "figure", look)} title={text(row)}>
            {cell ? cell(row, picking) : short(text(row))}
          </span>
        ))}
      </div>
    );
  }

  const template = widths.map((width, at) => {
    if (shown[at].amount) return `${width}ch`;
    const isLast = at === shown.length - 1;
    return isLast ? `minmax(${Math.min(width, 12)}ch, 1fr)` : `minmax(0, ${width}ch)`;
  });
  const about = picked && position >= 0 && detail?.(picked);
  return (
    <div class="irl-column irl-cost-table" style={{ "--irl-cost-columns": template.join(" ") }}>
      <div class="irl-cost-row irl-cost-head">
        <span />
        {shown.map(({ heading, amount }) => (
          <span class={classes(amount && "figure")}>
            {sorting.button(heading, heading, amount ? -1 : 1)}
          </span>
        ))}
      </div>
      <Rows
        label={label}
        count={sorted.length}
        row={draw}
        target={{ when: [picked], row: position }}
      />
      {about && <p class="irl-cost-detail">{short(about)}</p>}
    </div>
  );
}

function widthOf<Row>({ heading, text }: Column<Row>, rows: Row[]) {
  const longest = rows.reduce((most, row) => Math.max(most, short(text(row)).length), 0);
  return Math.min(WIDEST, Math.max(longest, heading.length + 1) + 1);
}
