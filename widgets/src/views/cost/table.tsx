/** A table of costs that can be sorted, and whose rows select their ops. */

import { useMemo, useState } from "preact/hooks";
import { Rows } from "../../explorer/lines/rows.tsx";
import { useStore } from "../../explorer/state/workspace.ts";
import { useViewActions, type SceneProps } from "../../explorer/view.ts";
import { useSorting } from "../../ui/sorting.tsx";
import { classes, short } from "../../ui/words.ts";

const WIDEST = 24;

export type Column<Row> = {
  heading: string;
  text: (row: Row) => string;
  /** Of a figure, which is sorted by this and set flush right. */
  amount?: (row: Row) => number;
  look?: string;
};

type Props<Row> = SceneProps & {
  label: string;
  /** That the ops are of. */
  stage: string | null;
  rows: Row[];
  /** The first is a figure, and has a bar. One that is empty throughout is left out. */
  columns: Column<Row>[];
  opsOf: (row: Row) => number[];
  /** Stands below the table, for the row that was picked. */
  detail?: (row: Row) => string;
};

export function CostTable<Row>(props: Props<Row>) {
  const { scene, label, stage, rows, columns, opsOf, detail } = props;
  const store = useStore();
  const [picked, setPicked] = useState<Row | null>(null);
  const shown = useMemo(() => columns.filter(({ text }) => rows.some(text)), [rows]);
  const sorting = useSorting<Row>((row, by) => {
    const { amount, text } = columns.find(({ heading }) => heading === by)!;
    return amount ? amount(row) : text(row) || null;
  });
  const sorted = useMemo(() => sorting.sorted(rows), [rows, sorting.order]);
  const amount = shown[0]?.amount ?? (() => 0);
  const largest = useMemo(() => rows.reduce((most, row) => Math.max(most, amount(row)), 0), [rows]);
  const widths = useMemo(() => shown.map((column) => widthOf(column, rows)), [rows]);

  const isHere = !!stage && scene.entry.base === store.entry(stage).base;
  const isLit = (op: number) => op === scene.op || scene.primals.has(op) || scene.adjoints.has(op);
  function pick(row: Row | undefined) {
    if (!row) return;
    setPicked(row);
    if (stage && opsOf(row)[0] > 0) store.jump(opsOf(row)[0], stage);
  }
  const position = picked ? sorted.indexOf(picked) : -1;
  useViewActions({
    keys: {
      arrowdown: () => pick(sorted[position + 1]),
      arrowup: () => pick(sorted[Math.max(0, position - 1)]),
    },
  });

  function draw(index: number) {
    const row = sorted[index];
    const isSelected = isHere && opsOf(row).some((op) => op > 0 && op === scene.op);
    const look = isSelected
      ? "selected"
      : isHere && isLit(opsOf(row)[0]) && opsOf(row)[0] > 0 && "kin";
    return (
      <div class={classes("cost-row", look)} onClick={() => pick(row)}>
        <span class="irl-tape-track">
          <span
            class="irl-tape-bar"
            style={{ width: `${(100 * amount(row)) / (largest || 1)}%` }}
          />
        </span>
        {shown.map(({ text, amount, look }) => (
          <span class={classes(amount && "figure", look)} title={text(row)}>
            {short(text(row))}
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
      <div class="irl-cost-row irl-tape-head">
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
