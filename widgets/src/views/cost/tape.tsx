/** The tape: what is kept for the reverse sweep, as a chart of totals and a table. */

import { useState } from "preact/hooks";
import type { Kept, Tape } from "../../answers.ts";
import { Rows } from "../../explorer/lines/rows.tsx";
import { useAnswer, useStore } from "../../explorer/state/workspace.ts";
import { useViewActions, type SceneProps } from "../../explorer/view.ts";
import { Progress } from "../../ui/loading.tsx";
import { classes, short } from "../../ui/words.ts";
import { Checkpointing } from "./checkpointing.tsx";

const MOST_SEGMENTS = 40;
const CELL_LOOKS = ["irl-type", "irl-op", ""];
const HEADINGS = ["", "bytes", "shape", "op", "source", "loop"];

const sum = (rows: Kept[]) => rows.reduce((total, { bytes }) => total + (bytes ?? 0), 0);

const bar = (share: number, look?: string, more?: object) => (
  <span class={classes("tape-bar", look)} style={{ width: `${100 * share}%` }} {...more} />
);

/** The widths of shape, op, source and loop. Each row is a grid of its own. */
function columnsOf(rows: Kept[]) {
  const widths = [1, 2, 3].map((column) =>
    rows.reduce((most, { cells }) => Math.max(most, short(cells[column]).length), 6),
  );
  return `${widths.map((width) => `minmax(0, ${width + 1}ch)`).join(" ")}  minmax(${rows.some(({ loops }) => loops.length) ? 8 : 0}ch, 1fr)`;
}

export function TapeListing({ scene }: SceneProps) {
  const store = useStore();
  const loaded = useAnswer(["tape"]);
  if (!loaded.value) return <Progress of={loaded} doing="Reading the tape" floats />;
  return <Listing key={store.key} scene={scene} tape={loaded.value} />;
}

function Listing({ scene, tape }: SceneProps & { tape: Tape }) {
  const store = useStore();
  const { stage, rows, headline, note } = tape;
  /** The row that was picked last. Several may have one op. */
  const [picked, setPicked] = useState(-1);
  const isSelected = (op: number) =>
    !!stage && scene.entry.base === store.entry(stage).base && scene.op === op;
  function pick(index: number, op = rows[index]?.op) {
    if (op === undefined || !stage) return;
    setPicked(index);
    store.jump(op, stage);
  }
  useViewActions({
    keys: { arrowdown: () => pick(picked + 1), arrowup: () => pick(Math.max(0, picked - 1)) },
  });

  const target = { when: [picked], row: picked };
  const largest = rows.reduce((most, { bytes }) => Math.max(most, bytes ?? 0), 1);
  function row(index: number) {
    const { op, bytes, cells, loops, refilled } = rows[index];
    const [size, shape, name, source] = cells;
    const again = refilled ? ", refilled for each checkpoint" : "";
    return (
      <div class={classes("tape-row", isSelected(op) && "selected")} onClick={() => pick(index)}>
        <span class="irl-tape-track">{bytes !== null && bar(bytes / largest)}</span>
        <span>{size}</span>
        {[shape, short(name), source].map((text, at) => (
          <span class={CELL_LOOKS[at]} title={text}>
            {text}
          </span>
        ))}
        <span title={loops.map(([, text]) => text).join(" × ") + again}>
          {loops.map(([loop, text], depth) => (
            <>
              {depth > 0 && " × "}
              <button
                class="irl-inline-link"
                aria-pressed={isSelected(loop)}
                onClick={(event) => (event.stopPropagation(), pick(index, loop))}
              >
                {text}
              </button>
            </>
          ))}
          {again}
        </span>
      </div>
    );
  }

  return (
    <div class="irl-column irl-tape" style={{ "--irl-tape-columns": columnsOf(rows) }}>
      <div class="irl-tape-top" tabIndex={0}>
        <p>{rows.length ? <b>{headline}</b> : headline}</p>
        {note && <p>{note}</p>}
        <Chart tape={tape} isSelected={isSelected} pick={pick} />
        <Checkpointing />
      </div>
      {rows.length > 0 && (
        <>
          <div class="irl-tape-row irl-tape-head">
            {HEADINGS.map((heading) => (
              <span>{heading}</span>
            ))}
          </div>
          <Rows label="The tape" count={rows.length} row={row} target={target} />
        </>
      )}
    </div>
  );
}

type ChartProps = { tape: Tape; isSelected(op: number): boolean; pick(index: number): void };

function Chart({ tape: { rows, total }, isSelected, pick }: ChartProps) {
  const measured = useAnswer(["temporaries"]);
  const figures = measured.value?.figures ?? [];
  const most = Math.max(1, sum(rows), ...figures.map(({ bytes }) => bytes ?? 0));
  const rest = sum(rows.slice(MOST_SEGMENTS));
  const segments = rows.slice(0, MOST_SEGMENTS).map(({ op, bytes, cells }, index) =>
    bar((bytes ?? 0) / most, isSelected(op) ? "selected" : "", {
      title: cells.join("  "),
      onClick: () => pick(index),
    }),
  );
  const line = (name: string, text: string, bars: unknown[]) => (
    <>
      <span>{name}</span>
      <b>{text}</b>
      <span class="irl-tape-track">{bars}</span>
    </>
  );
  return (
    <div class="irl-tape-chart">
      {rows.length > 0 &&
        line("The tape", total, total === "?" ? [] : [segments, rest > 0 && bar(rest / most)])}
      {figures.map(({ name, bytes, text }) =>
        bytes === null ? (
          <p class="irl-muted">
            {name}: not measured. {text}
          </p>
        ) : (
          line(name, text, [bar(bytes / most, "tape-other")])
        ),
      )}
      <Progress of={measured} doing="Compiling, to measure XLA's memory" />
    </div>
  );
}
