/** What is said under the table of pipelines about the two chosen rows. */

import type { ComponentChildren } from "preact";
import type { BenchRow, BenchTable } from "../answers.ts";
import { Delta } from "../ui/controls.tsx";
import { short } from "../ui/words.ts";

type Props = {
  chosen: BenchRow[];
  table: BenchTable;
  bisect: (op: string | null, worse: BenchRow, better: BenchRow) => void;
};

const remark = (text: string) => <span class="irl-muted">{text}</span>;

export function Pair({ chosen, table: { task, pair }, bisect }: Props) {
  const [a, b] = chosen;
  if (!a || !b)
    return remark("Choose one row to open its trace, or two to compare their final modules.");
  const uncompiled = chosen.find((row) => !row.counts);
  if (uncompiled) {
    const why = uncompiled.finding ? "has no final module" : "is not compiled yet";
    return remark(`${uncompiled.variant} ${why}, so there is nothing to compare.`);
  }
  const areAlike = a.group === b.group;

  const question = (worse: BenchRow, op: string | null, label: ComponentChildren) => (
    <button
      title={`Find the pattern by which ${worse.variant} ${op ? "has more" : "is slower"}`}
      disabled={!areAlike || !!task.activity}
      onClick={() => bisect(op, worse, worse === a ? b : a)}
    >
      {label}
    </button>
  );

  function speed() {
    if (!areAlike) return remark("They compute different things.");
    if (pair?.names[0] !== a.name || pair.names[1] !== b.name || !pair.verdict) return null;
    if (pair.verdict === "same") return remark("Their times are within noise.");
    const slower = pair.verdict === "slower" ? b : a;
    return question(slower, null, `Why is ${slower.variant} slower?`);
  }

  const changes = Object.keys({ ...a.counts, ...b.counts })
    .map((op) => ({ op, by: (b.counts?.[op] ?? 0) - (a.counts?.[op] ?? 0) }))
    .filter(({ by }) => by)
    .sort((x, y) => Math.abs(y.by) - Math.abs(x.by));
  return (
    <>
      <b>{areAlike ? `${a.variant} → ${b.variant}:` : `${a.name} → ${b.name}:`}</b>
      {!changes.length && "the same ops"}
      {changes.map(({ op, by }) =>
        question(
          by > 0 ? b : a,
          op,
          <>
            {short(op)} <Delta by={by} />
          </>,
        ),
      )}
      {speed()}
    </>
  );
}
