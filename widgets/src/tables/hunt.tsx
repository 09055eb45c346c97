/** The table of a hunt: one row for each cause. */

import { useState } from "preact/hooks";
import type { HuntRow, HuntTable } from "../answers.ts";
import type { WidgetProps } from "../kernel/model.ts";
import { useSorting } from "../ui/sorting.tsx";
import { classes, short } from "../ui/words.ts";
import { Sheet, useKernel } from "./sheet.tsx";

export function HuntSheet({ requests }: WidgetProps<HuntTable>) {
  const { rows, headline, remarks, task } = requests.state;
  const { problem, send } = useKernel(requests);
  const [picked, setPicked] = useState<HuntRow | null>(null);
  const { heading, sorted } = useSorting<HuntRow>((row, column) => row[column as keyof HuntRow]);
  const activity = !requests.gone.value && task.activity;
  const hasReleases = rows.some((row) => row.releases);

  function line(row: HuntRow) {
    const isPicked = picked?.name === row.name;
    function toggle() {
      setPicked(isPicked ? null : row);
      send(...(isPicked ? ["close"] : ["open", row.name]));
    }
    return (
      <tr key={row.name} class={classes(isPicked && "chosen")} onClick={toggle}>
        <th scope="row" title={row.guilty}>
          <button aria-pressed={isPicked}>{row.guilty}</button>
        </th>
        <td>{row.kind}</td>
        <td class="irl-muted">{short(row.op)}</td>
        {hasReleases && <td>{row.releases}</td>}
      </tr>
    );
  }

  const header = (
    <>
      <div class="irl-title">
        <b>Hunt</b>
        <span class="irl-muted">{headline}</span>
      </div>
      <span class="irl-muted" role="status">
        {activity || (task.state === "cancelled" && "It was stopped.")}
      </span>
      {activity && <button onClick={() => send("cancel")}>Stop</button>}
    </>
  );
  const hint = rows.length ? "Click a row to open its program." : "Each cause gets a row here.";
  const footer = (
    <>
      <p class="irl-muted" role="status" data-outdated={!!problem && !!picked}>
        {picked ? picked.summary : hint}
      </p>
      {[task.error, ...remarks].map((text) => text && <p class="irl-warning">{text}</p>)}
    </>
  );
  return (
    <Sheet {...{ header, footer, problem }}>
      <table class="irl-hunt-table">
        <thead>
          <tr>
            {heading("guilty", "Cause")}
            {heading("kind", "Kind")}
            {heading("op", "Op")}
            {hasReleases && heading("releases", "Shows in")}
          </tr>
        </thead>
        <tbody>{sorted(rows).map(line)}</tbody>
      </table>
    </Sheet>
  );
}
