/** A part of adding a pass: those that would change the stage, or the selected op, and how. */

import { useState } from "preact/hooks";
import { DiffRows, SplitOption, unselectable } from "../../explorer/lines/diff_rows.tsx";
import { SideList } from "../../explorer/passes/side_list.tsx";
import { useAnswer, useStore, useWorkspace } from "../../explorer/state/workspace.ts";
import type { SceneProps, View } from "../../explorer/view.ts";
import { Button, Delta, Segments } from "../../ui/controls.tsx";
import { Progress } from "../../ui/loading.tsx";
import { item } from "../../ui/words.ts";

export const view: View = {
  title: "What applies",
  tab: { modeOf: "diff" },
  key: "i",
  display: "full",
  needsRoom: true,
  isOffered: ({ host }) => host.isLive,
  Options: SplitOption,
  Content,
};

function Content({ scene: { entry, code, op: selected } }: SceneProps) {
  const workspace = useWorkspace();
  const store = useStore();
  const [isOfOp, setOfOp] = useState(false);
  const [picked, pick] = useState("");
  const op = isOfOp && selected > 0 ? selected : -1;
  const survey = useAnswer(["applicable", entry.base, op]);
  const rows = survey.value?.rows ?? [];
  const name = (rows.find(([one]) => one === picked) ?? rows[0])?.[0];
  const index = rows.findIndex(([one]) => one === name);
  const effect = useAnswer(!!name && ["effect", entry.base, name]);
  const opName = selected > 0 ? item(code.names, selected).split(".").at(-1) : "op";
  const step = (by: number) => () => pick(rows[index + by]?.[0] ?? name);
  const whole = { label: `Stage ${entry.id}`, isOn: op < 0, act: () => setOfOp(false) };
  const own = { label: `Selected ${opName}`, isOn: op > 0, act: () => setOfOp(true) };
  const head = [
    <Segments of={selected > 0 ? [whole, own] : [whole]} />,
    <Button label="Done" act={() => (store.view.value = "code")} />,
    rows.length > 0 && <p class="irl-muted">{survey.value?.summary}</p>,
  ];
  const apply = () => workspace.change("apply", entry.id, name);
  const about = `Run ${name} after this stage, and then the rest of the pipeline`;
  return (
    <div class="irl-column" aria-busy={effect.isPending}>
      <SideList label="What applies" chosen={name} head={head}>
        {rows.map(([one, kind, ops]) => (
          <div
            key={one}
            class="irl-pass"
            title={`${kind} ${one}`}
            aria-current={one === name}
            onClick={() => pick(one)}
          >
            <span class="irl-name">{one}</span>
            {kind === "pass" && <span class="irl-tag">pass</span>}
            <span class="irl-figures">
              <Delta by={ops} />
            </span>
          </div>
        ))}
      </SideList>
      {survey.value && !name && <p class="irl-remark">{survey.value.summary}</p>}
      {name && effect.latest && (
        <DiffRows {...unselectable(effect.latest)} keys={{ arrowup: step(-1), arrowdown: step(1) }}>
          <Button look="irl-go" label="Apply" title={about} act={!effect.isPending && apply} />
          <b class="irl-cut">{name}</b>
        </DiffRows>
      )}
      <Progress of={effect.error ? effect : survey} doing="Trying each pass and pattern" floats />
    </div>
  );
}
