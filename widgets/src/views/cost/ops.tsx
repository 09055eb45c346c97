/** The profile by op. */

import type { OpCost } from "../../answers.ts";
import { Headline, type ProfileProps } from "./lines.tsx";
import { CostTable, usePicking, type Column } from "./table.tsx";

const COLUMNS: Column<OpCost>[] = [
  { heading: "time", text: (row) => row.time, amount: (row) => row.seconds },
  { heading: "bytes", text: (row) => row.size, amount: (row) => row.bytes },
  { heading: "op", text: (row) => row.name, look: "op" },
  { heading: "source", text: (row) => row.source },
  { heading: "sweep", text: (row) => row.sweep },
  { heading: "fused with", text: (row) => row.fused, look: "muted" },
];

export const ByOp = ({ scene, profile }: ProfileProps) => (
  <>
    <div class="irl-cost-top" tabIndex={0}>
      <Headline profile={profile} />
    </div>
    <CostTable
      label="Time and memory by op"
      picking={usePicking<OpCost>(scene, profile.stage)}
      rows={profile.ops}
      columns={COLUMNS}
      detail={({ name, fused }) => fused && `XLA runs as one: ${name}, ${fused}.`}
      opsOf={(row) => row.ops}
    />
  </>
);
