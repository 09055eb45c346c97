/** Memory over the program's course, and what is held at its peak. */

import type { Held } from "../../answers.ts";
import { useStore } from "../../explorer/state/workspace.ts";
import { Picture } from "../../ui/controls.tsx";
import { short } from "../../ui/words.ts";
import type { ProfileProps } from "./lines.tsx";
import { CostTable, usePicking, type Column } from "./table.tsx";

const COLUMNS: Column<Held>[] = [
  { heading: "bytes", text: ({ cells }) => cells[0], amount: ({ bytes }) => bytes },
  { heading: "shape", text: ({ cells }) => cells[1], look: "type" },
  { heading: "op", text: ({ cells }) => cells[2], look: "op" },
  { heading: "source", text: ({ cells }) => cells[3] },
  { heading: "use", text: ({ cells }) => cells[4], look: "muted" },
];

export function Memory({ scene, profile: { stage, memory, course, peak } }: ProfileProps) {
  const store = useStore();
  const picking = usePicking<Held>(scene, stage);
  function select({ target }: MouseEvent) {
    const op = (target as Element).closest<SVGElement>("[data-op]")?.dataset.op;
    if (op && stage) store.jump(Number(op), stage);
  }
  return (
    <>
      <div class="irl-cost-top" tabIndex={0} onClick={select}>
        <p>
          <b>{short(memory)}.</b>
        </p>
        {course && <Picture svg={course} />}
      </div>
      <CostTable
        label="What is held at the peak"
        picking={picking}
        rows={peak}
        columns={COLUMNS}
        opsOf={({ op }) => [op]}
      />
    </>
  );
}
