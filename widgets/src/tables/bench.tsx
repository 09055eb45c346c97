/** The table of pipeline variants, with a chart of their ratios to the baseline. */

import { useState } from "preact/hooks";
import type { BenchRow, BenchTable } from "../answers.ts";
import type { WidgetProps } from "../kernel/model.ts";
import { Check } from "../ui/controls.tsx";
import { Sign } from "../ui/icon.tsx";
import { classes } from "../ui/words.ts";
import { chartOf } from "./chart.tsx";
import { Pair } from "./pair.tsx";
import { useSorting } from "../ui/sorting.tsx";
import { Sheet, useKernel } from "./sheet.tsx";

const FIGURES = ["ratio", "time", "compile", "ops", "FLOPs", "memory"];
const COLOURS: Record<string, string> = { faster: "good", slower: "error" };

const measured = ({ figures, interval }: BenchRow) =>
  interval && { ratio: figures.ratio[0] ?? 1, interval };

export function BenchSheet({ requests }: WidgetProps<BenchTable>) {
  const { rows, task, noise, blamed } = requests.state;
  const { problem, send, save } = useKernel(requests);
  const [chosen, setChosen] = useState<string[]>([]);
  const { heading, sorted } = useSorting<BenchRow>((row, column) =>
    column === "variant" ? row.variant : row.figures[column][0],
  );
  const chart = chartOf(
    rows.flatMap((row) => measured(row) ?? []),
    noise,
  );
  const activity = !requests.gone.value && task.activity;

  function choose(name: string) {
    const names = chosen.includes(name)
      ? chosen.filter((other) => other !== name)
      : [...chosen, name].slice(-2);
    setChosen(names);
    send("choose", ...names);
  }

  function line(row: BenchRow) {
    const { name, variant, finding, figures, verdict, sameAs } = row;
    const colour = COLOURS[verdict ?? ""] ?? "muted";
    return (
      <tr key={name} class={classes(chosen.includes(name) && "chosen")}>
        <th scope="row">
          <Check
            title={sameAs ? `It ends in the same module as ${sameAs}` : undefined}
            isOn={chosen.includes(name)}
            toggle={() => choose(name)}
          >
            {variant}
            {finding && <Sign of={finding.severity} title={finding.message} />}
            {sameAs && <span class="irl-muted">=</span>}
          </Check>
        </th>
        {finding && !verdict ? (
          <td
            class={classes("why", finding.severity)}
            colSpan={FIGURES.length + 2}
            title={finding.message}
          >
            {finding.kind}: {finding.message}
          </td>
        ) : (
          <>
            {chart.plot(measured(row), colour)}
            <td class={classes(colour)}>{verdict === "same" ? "within noise" : verdict}</td>
            {FIGURES.map((key) => (
              <td class="irl-figure">{figures[key][1]}</td>
            ))}
          </>
        )}
      </tr>
    );
  }

  const header = (
    <>
      <div class="irl-title">
        <b>Pipelines</b>
        <span class="irl-muted" role="status">
          {activity || (task.state === "cancelled" && "It was cancelled.")}
        </span>
      </div>
      {activity && <button onClick={() => send("cancel")}>Cancel</button>}
      <span class="irl-segments">
        <button onClick={() => save("bench.csv", "export", ".csv")}>CSV</button>
        <button onClick={() => save("bench.json", "export", ".json")}>JSON</button>
      </span>
    </>
  );
  const footer = (
    <>
      <div class="irl-changes">
        <Pair
          chosen={chosen.flatMap((name) => rows.filter((row) => row.name === name))}
          table={requests.state}
          bisect={(op, worse, better) => send("bisect", op, worse.name, better.name)}
        />
      </div>
      {(task.error ?? blamed) && <p role="status">{task.error ?? blamed}</p>}
    </>
  );
  return (
    <Sheet {...{ header, footer, problem }}>
      <table class="irl-bench-table">
        <thead>
          <tr>
            {heading("variant", "variant")}
            {chart.axis}
            <td />
            {FIGURES.map((key) => heading(key, key, "irl-figure"))}
          </tr>
        </thead>
        {[...Map.groupBy(rows, (row) => row.group)].map(([group, members]) => (
          <tbody key={group}>
            <tr class="irl-group">
              <th colSpan={FIGURES.length + 3}>{group}</th>
            </tr>
            {sorted(members).map(line)}
          </tbody>
        ))}
      </table>
    </Sheet>
  );
}
