/** The table of ops against reverse mode, forward mode and batching. */

import { useState } from "preact/hooks";
import type { OpCell, OpRow } from "../answers.ts";
import type { WidgetProps } from "../kernel/model.ts";
import { Segments, Select } from "../ui/controls.tsx";
import { classes, holdsWords, plural } from "../ui/words.ts";
import { useSorting } from "../ui/sorting.tsx";
import { Sheet, useKernel } from "./sheet.tsx";

type Column = keyof OpRow["cells"];
type Filters = Record<Column, string>;

const HEADINGS: Filters = { reverse: "Reverse", forward: "Forward", batch: "Batching" };
const COLUMNS = Object.keys(HEADINGS) as Column[];
/** From the worst verdict to the best. */
const LOOKS: Record<OpCell["verdict"], [sign: string, colour: string]> = {
  wrong: ["≠", "error"],
  fails: ["✕", "error"],
  missing: ["∅", "warning"],
  loop: ["↻", "note"],
  ok: ["✓", "good"],
  "n/a": ["", "muted"],
};
const VERDICTS = Object.keys(LOOKS);
const FAULTS = ["wrong", "fails", "missing", "loop"];
const ANY_FAULT = "not ok";

const fits = ({ verdict }: OpCell, wanted: string) =>
  !wanted || verdict === wanted || (wanted === ANY_FAULT && FAULTS.includes(verdict));

export function OpSheet({ requests }: WidgetProps<{ rows: OpRow[] }>) {
  const { rows } = requests.state;
  const { problem, send, save } = useKernel(requests);
  const [query, setQuery] = useState("");
  const [anywhere, setAnywhere] = useState("");
  const [filters, setFilters] = useState<Filters>({ reverse: "", forward: "", batch: "" });
  const [picked, setPicked] = useState<[OpRow, Column] | null>(null);
  const { heading, sorted } = useSorting<OpRow>((row, column) =>
    column === "op" ? row.op : VERDICTS.indexOf(row.cells[column as Column].verdict),
  );

  /** The rows that pass the search, a verdict wanted in any column, and those wanted in each. */
  const matching = (inAny: string, inEach: Filters) =>
    rows.filter(
      ({ op, cells }) =>
        holdsWords(op.toLowerCase(), query) &&
        COLUMNS.some((column) => fits(cells[column], inAny)) &&
        COLUMNS.every((column) => fits(cells[column], inEach[column])),
    );
  const shown = sorted(matching(anywhere, filters));

  function filter(column: Column) {
    const count = (wanted: string) => matching(anywhere, { ...filters, [column]: wanted }).length;
    return (
      <Select
        label={`Filter ${HEADINGS[column]}`}
        value={filters[column]}
        options={["", ANY_FAULT, ...VERDICTS].map((one) => [
          one,
          one ? `${one} (${count(one)})` : "all",
        ])}
        onChange={(wanted) => setFilters({ ...filters, [column]: wanted })}
      />
    );
  }

  function cell(row: OpRow, column: Column) {
    const { verdict, reason, rule, against, hasProbe } = row.cells[column];
    function onClick() {
      setPicked([row, column]);
      send(...(hasProbe ? ["probe", row.op, column] : ["close"]));
    }
    return (
      <td>
        <button
          class="irl-cell"
          title={reason}
          data-key={`${row.op} ${column}`}
          aria-pressed={picked?.[0].op === row.op && picked[1] === column}
          onClick={onClick}
        >
          <span class={classes(LOOKS[verdict][1])}>
            <span class="irl-sign">{LOOKS[verdict][0]}</span>
            {verdict}
          </span>
          <span class="irl-muted">{row.unprobed ? "unprobed" : rule && `${rule} rule`}</span>
          {against && against !== verdict && (
            <span class={classes(LOOKS[against][1])}>→ {against}</span>
          )}
        </button>
      </td>
    );
  }

  function saveChecklist() {
    const filtered = COLUMNS.filter((column) => filters[column]);
    save(
      "ops.md",
      "markdown",
      shown.map(({ op }) => op),
      filtered.length ? filtered : COLUMNS,
    );
  }

  const choices = ["", ...FAULTS].map((wanted) => ({
    label: wanted ? `${wanted} ${matching(wanted, filters).length}` : "all",
    isOn: wanted === anywhere,
    act: () => setAnywhere(wanted),
  }));
  const header = (
    <>
      <div class="irl-title">
        <b>Op coverage</b>
        <span class="irl-muted">
          {shown.length < rows.length && `${shown.length} of `}
          {plural(rows.length, "op")}
        </span>
      </div>
      <Segments of={choices} />
      <input
        type="search"
        placeholder="Search ops"
        aria-label="Search ops"
        onInput={({ currentTarget }) => setQuery(currentTarget.value)}
      />
      <button
        title="Download these rows as a checklist, for the filtered columns or else for all"
        onClick={saveChecklist}
      >
        Markdown
      </button>
    </>
  );
  const footer = (
    // While it is outdated, tables.css hides the probe below, which is of another cell.
    <p class="irl-muted" role="status" data-outdated={!!problem && !!picked}>
      {picked && (
        <b>
          {picked[0].op}, {picked[1]}:{" "}
        </b>
      )}
      {picked ? picked[0].cells[picked[1]].reason : "Click a cell to open its probe."}
    </p>
  );
  return (
    <Sheet {...{ header, footer, problem }}>
      <table class="irl-ops-table">
        <thead>
          <tr>
            {heading("op", "Op")}
            {COLUMNS.map((column) =>
              heading(
                column,
                HEADINGS[column],
                classes(filters[column] && "filtering"),
                filter(column),
              ),
            )}
          </tr>
        </thead>
        <tbody>
          {!shown.length && (
            <tr>
              <td class="irl-muted" colSpan={4}>
                No op matches.
              </td>
            </tr>
          )}
          {shown.map((row) => (
            <tr key={row.op}>
              <th scope="row">
                <code>{row.op}</code>
              </th>
              {COLUMNS.map((column) => cell(row, column))}
            </tr>
          ))}
        </tbody>
      </table>
    </Sheet>
  );
}
