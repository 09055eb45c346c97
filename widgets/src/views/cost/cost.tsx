/** The Cost view: the profile by line, by op and in memory, and the tape. */

import type { FunctionComponent } from "preact";
import { TaskButton } from "../../explorer/frame/task.tsx";
import type { Store } from "../../explorer/state/store.ts";
import { kept, useStore } from "../../explorer/state/workspace.ts";
import type { SceneProps, View } from "../../explorer/view.ts";
import { Segments, Select } from "../../ui/controls.tsx";
import { Progress } from "../../ui/loading.tsx";
import { capital } from "../../ui/words.ts";
import { ByLine, useProfile, type ProfileProps } from "./lines.tsx";
import { Memory } from "./memory.tsx";
import { ByOp } from "./ops.tsx";
import { TapeListing } from "./tape.tsx";
import "./cost.css";

type Mode = "lines" | "ops" | "memory" | "tape";

const OF_PROFILE: Record<Exclude<Mode, "tape">, FunctionComponent<ProfileProps>> = {
  lines: ByLine,
  ops: ByOp,
  memory: Memory,
};

const hasTape = ({ summary }: Store) => summary.landmarks.before !== null;

export const view: View = {
  title: "Cost",
  tab: 60,
  key: "m",
  isOffered: (store) => hasTape(store) || store.offersProfile,
  Content,
};
export const tape: View = { title: "Tape", tab: { modeOf: "cost" }, Content };

function Content({ scene }: SceneProps) {
  const store = useStore();
  const loaded = useProfile();
  const profile = loaded.latest;
  const chosen = kept<Mode | null>(store, "cost", () => null);
  const offered: Mode[] = [
    ...(store.offersProfile ? (["lines", "ops", "memory"] as const) : []),
    ...(hasTape(store) || !store.offersProfile ? (["tape"] as const) : []),
  ];
  const measured = profile && !profile.isTimed ? "memory" : "lines";
  const usual = store.summary.profiles || !offered.includes("tape") ? measured : "tape";
  const mode = store.view.value === "tape" ? "tape" : (chosen.value ?? usual);
  function choose(next: Mode | null) {
    chosen.value = next;
    store.view.value = "cost";
  }

  const Shown = mode !== "tape" && OF_PROFILE[mode];
  return (
    <div class="irl-column irl-cost">
      {store.offersProfile && (
        <div class="irl-cost-modes">
          <Segments
            of={offered.map((one) => ({
              label: capital(one),
              act: () => choose(one),
              isOn: one === mode,
            }))}
          />
          <Controls onStart={() => mode === "tape" && choose(null)} />
        </div>
      )}
      {!Shown ? (
        <TapeListing scene={scene} />
      ) : !store.summary.profiles ? (
        <Invitation isForMemory={mode === "memory"} />
      ) : !profile ? (
        <Progress of={loaded} doing="Reading the profile" floats />
      ) : (
        <Shown scene={scene} profile={profile} />
      )}
    </div>
  );
}

function Controls({ onStart }: { onStart: () => void }) {
  const store = useStore();
  const { others } = store.summary;
  const chosen = kept<string | null>(store, "profile against", () => null);
  const isKnown = chosen.value === "" || others.includes(chosen.value ?? "");
  const against = isKnown ? chosen.value! : (others[0] ?? "");
  if (!store.host.isLive) return null;
  return (
    <>
      <TaskButton
        task="profile"
        about={[against]}
        title="Run the final stage under XLA's profiler, and read its buffer assignment"
        onStart={onStart}
      />
      {others.length > 0 && (
        <Select
          label="Compare the profile with"
          value={against}
          options={[...others.map((name) => [name, `against ${name}`] as const), ["", "alone"]]}
          onChange={(name) => (chosen.value = name)}
        />
      )}
    </>
  );
}

function Invitation({ isForMemory }: { isForMemory: boolean }) {
  if (!isForMemory)
    return (
      <p class="irl-cost-top irl-muted">
        Profile runs the final stage, and gives the time of each of your lines and of each op.
      </p>
    );
  return (
    <div class="irl-cost-top">
      <p class="irl-muted">XLA tells what is held at the peak without running anything.</p>
      <TaskButton task="measure memory" title="Compile the final stage, and do not run it" />
    </div>
  );
}
