/** The tape: what is kept for the reverse sweep, as a chart of totals and a table. */

import type { Kept, Tape } from "../../answers.ts";
import { useAnswer, useStore } from "../../explorer/state/workspace.ts";
import type { SceneProps } from "../../explorer/view.ts";
import { Progress } from "../../ui/loading.tsx";
import { Checkpointing } from "./checkpointing.tsx";
import { Bar, CostTable, usePicking, type Column, type Picking } from "./table.tsx";

const MOST_SEGMENTS = 40;

const sum = (rows: Kept[]) => rows.reduce((total, { bytes }) => total + (bytes ?? 0), 0);

const refills = ({ refilled }: Kept) => (refilled ? ", refilled for each checkpoint" : "");

const loopLinks = (row: Kept, { pick, isSelected }: Picking<Kept>) => [
  row.loops.map(([loop, text], depth) => (
    <>
      {depth > 0 && " × "}
      <button
        class="irl-inline-link"
        aria-pressed={isSelected(loop)}
        onClick={(event) => (event.stopPropagation(), pick(row, loop))}
      >
        {text}
      </button>
    </>
  )),
  refills(row),
];

const COLUMNS: Column<Kept>[] = [
  { heading: "bytes", text: ({ cells }) => cells[0], amount: ({ bytes }) => bytes ?? 0 },
  { heading: "shape", text: ({ cells }) => cells[1], look: "type" },
  { heading: "op", text: ({ cells }) => cells[2], look: "op" },
  { heading: "source", text: ({ cells }) => cells[3] },
  {
    heading: "loop",
    text: (row) => row.loops.map(([, text]) => text).join(" × ") + refills(row),
    cell: loopLinks,
  },
];

export function TapeListing({ scene }: SceneProps) {
  const store = useStore();
  const loaded = useAnswer(["tape"]);
  if (!loaded.value) return <Progress of={loaded} doing="Reading the tape" floats />;
  return <Listing key={store.key} scene={scene} tape={loaded.value} />;
}

function Listing({ scene, tape }: SceneProps & { tape: Tape }) {
  const { stage, rows, headline, note } = tape;
  const picking = usePicking<Kept>(scene, stage);
  return (
    <>
      <div class="irl-cost-top" tabIndex={0}>
        <p>{rows.length ? <b>{headline}</b> : headline}</p>
        {note && <p>{note}</p>}
        <Chart tape={tape} picking={picking} />
        <Checkpointing />
      </div>
      {rows.length > 0 && (
        <CostTable
          label="The tape"
          columns={COLUMNS}
          opsOf={({ op }) => [op]}
          {...{ rows, picking }}
        />
      )}
    </>
  );
}

type ChartProps = { tape: Tape; picking: Picking<Kept> };

function Chart({ tape: { rows, total }, picking: { pick, isSelected } }: ChartProps) {
  const measured = useAnswer(["temporaries"]);
  const figures = measured.value?.figures ?? [];
  const most = Math.max(1, sum(rows), ...figures.map(({ bytes }) => bytes ?? 0));
  const rest = sum(rows.slice(MOST_SEGMENTS));
  const segments = rows
    .slice(0, MOST_SEGMENTS)
    .map((row) => (
      <Bar
        share={(row.bytes ?? 0) / most}
        look={isSelected(row.op) ? "selected" : ""}
        title={row.cells.join("  ")}
        onClick={() => pick(row, row.op)}
      />
    ));
  const line = (name: string, text: string, bars: unknown[]) => (
    <>
      <span>{name}</span>
      <b>{text}</b>
      <span class="irl-cost-track">{bars}</span>
    </>
  );
  return (
    <div class="irl-tape-chart">
      {rows.length > 0 &&
        line(
          "The tape",
          total,
          total === "?" ? [] : [segments, rest > 0 && <Bar share={rest / most} />],
        )}
      {figures.map(({ name, bytes, text }) =>
        bytes === null ? (
          <p class="irl-muted">
            {name}: not measured. {text}
          </p>
        ) : (
          line(name, text, [<Bar share={bytes / most} look="tape-other" />])
        ),
      )}
      <Progress of={measured} doing="Compiling, to measure XLA's memory" />
    </div>
  );
}
