/** The profile by source line: a heat column beside the source, and the lines that are slower. */

import { useMemo } from "preact/hooks";
import type { LineCost, Profile, SlowerLine } from "../../answers.ts";
import { Document } from "../../explorer/document/document.tsx";
import { TaskButton } from "../../explorer/frame/task.tsx";
import { SourcePane, type Beside } from "../../explorer/lines/source_pane.tsx";
import { kept, useStore } from "../../explorer/state/workspace.ts";
import type { SceneProps } from "../../explorer/view.ts";
import { useLoaded } from "../../ui/loading.tsx";
import { capital, classes, short } from "../../ui/words.ts";

export type ProfileProps = SceneProps & { profile: Profile };

const MOST_SLOWER = 5;
const SIGNS = { slower: "▲", faster: "▼", fused: "?", same: "" };

/** Null while there is none. */
export function useProfile() {
  const store = useStore();
  const { profiles, lineBlames } = store.summary;
  return useLoaded(
    async () => (profiles ? store.ask(["profile", profiles, lineBlames]) : null),
    [store, profiles, lineBlames],
  );
}

/** The heat column. With `isBrief`, without the other program's times. */
export function useHeat(profile: Profile | null | undefined, isBrief = false) {
  return useMemo((): Beside | undefined => {
    if (!profile?.isTimed) return undefined;
    const lines = new Map(profile.lines.map((line) => [String(line.at), line]));
    const hottest = profile.lines.find(({ at }) => at[0] >= 0);
    const other = !isBrief && profile.against?.[0];
    const cells = ({ seconds, time, share, verdict, ratio, ...rest }: Partial<LineCost>) => (
      <>
        <span class="irl-heat" style={{ "--irl-heat": (seconds ?? 0) / (hottest?.seconds || 1) }}>
          <span>{time}</span>
          <span>{share}</span>
        </span>
        {other && (
          <span class={classes("heat-other", verdict)} title={ratio}>
            <span>{rest.other}</span>
            <span>{verdict && SIGNS[verdict]}</span>
          </span>
        )}
      </>
    );
    return {
      start: hottest && { file: hottest.at[0], line: hottest.at[1] },
      heading: cells({ time: "time", other: other || "" }),
      cell: ({ file, line }) => cells(lines.get(`${file},${line}`) ?? {}),
    };
  }, [profile, isBrief]);
}

export function Headline({ profile: { headline, sweeps, notes } }: { profile: Profile }) {
  return (
    <>
      <p>
        <b>{capital(headline)}.</b> {sweeps && `${capital(sweeps)}.`}
      </p>
      {notes.length > 0 && <p class="irl-muted">{notes.join(" ")}</p>}
    </>
  );
}

export function ByLine({ scene, profile }: ProfileProps) {
  const heat = useHeat(profile);
  return (
    <>
      <div class="irl-cost-top" tabIndex={0}>
        <Headline profile={profile} />
        {profile.against && <p>{profile.against[1]}.</p>}
        {profile.slower.slice(0, MOST_SLOWER).map((line, number) => (
          <Slower line={line} number={number} />
        ))}
      </div>
      {heat && <SourcePane scene={scene} tallies={[]} beside={heat} />}
    </>
  );
}

type SlowerProps = { line: SlowerLine; number: number };

function Slower({ line: { at, label, words, blame }, number }: SlowerProps) {
  const store = useStore();
  const asked = kept(store, "line bisected", () => -1);
  const isAnothers = store.tasks.current?.activity && asked.value !== number;
  return (
    <div class="irl-slower-line">
      <div class="irl-settings-line">
        <span class="irl-slower">▲</span>
        <button
          class="irl-inline-link"
          onClick={() => store.selection.set({ file: at[0], line: at[1] })}
        >
          {label}
        </button>
        <span>{short(words)}</span>
        {!blame && !isAnothers && (
          <TaskButton
            task="bisect line"
            about={[number]}
            title="Find the pattern or the rule that costs this time"
            onStart={() => (asked.value = number)}
          >
            Why?
          </TaskButton>
        )}
      </div>
      {blame && (
        <div class="irl-document">
          <Document section={blame} />
        </div>
      )}
    </div>
  );
}
