/** Measure a loop's checkpointing settings, and copy the line for one. */

import { useState } from "preact/hooks";
import type { Measured } from "../../answers.ts";
import { TaskButton } from "../../explorer/frame/task.tsx";
import { useAnswer, useStore } from "../../explorer/state/workspace.ts";
import { CopyButton, numbered, Picture, Select } from "../../ui/controls.tsx";
import { Icon } from "../../ui/icon.tsx";
import { classes } from "../../ui/words.ts";

const signOf = (status: string) =>
  status === "right" ? "check" : ["ignored", "not-checked"].includes(status) ? "note" : "error";

export function Checkpointing() {
  const store = useStore();
  const { measurements } = store.summary;
  const { isLive } = store.host;
  const [chosen, choose] = useState<number | null>(null);
  const { latest, error } = useAnswer(["checkpointing", measurements]);
  const loops = latest?.loops ?? [];
  if (error) return <p class="irl-error">{error}</p>;
  if (!loops.some(([, measured]) => isLive || measured)) return null;
  const loop =
    chosen ??
    Math.max(
      0,
      loops.findIndex(([, measured]) => measured),
    );
  const [words, measured] = loops[loop];
  return (
    <div class="irl-settings">
      <div class="irl-settings-line">
        <TaskButton
          task="measure"
          about={[loop]}
          title="Compile the loop with each of Enzyme's settings, check its gradient, and time it"
        >
          Measure checkpointing
        </TaskButton>
        {isLive ? "of " : "Checkpointing of "}
        {loops.length > 1 ? (
          <Select
            label="Loop"
            value={loop}
            options={numbered(loops.map(([text]) => text))}
            onChange={choose}
          />
        ) : (
          words
        )}
      </div>
      {measured && <Results key={`${loop} ${measurements}`} measured={measured} />}
    </div>
  );
}

function Results({ measured: { plot, rows, best, checked, advice } }: { measured: Measured }) {
  const { complain } = useStore();
  const [picked, pick] = useState(best);
  const [, , line, where] = rows[picked ?? -1] ?? [];
  return (
    <>
      <p>
        <b>{advice}</b> {checked}
      </p>
      {line && (
        <div class="irl-settings-line">
          <code>{line}</code>
          <CopyButton text={() => line} onError={complain}>
            Copy
          </CopyButton>
        </div>
      )}
      {where && <p class="irl-muted">{where}</p>}
      <div class="irl-settings-results">
        {plot && <Picture svg={plot} />}
        <table class="irl-table">
          <tr>
            <th>setting</th>
            <th class="irl-figure">memory</th>
            <th class="irl-figure">time</th>
            <th>gradient</th>
          </tr>
          {rows.map(([[name, memory, time, gradient], status, own], index) => (
            <tr>
              <td>
                {status === "right" && own ? (
                  <button
                    class="irl-inline-link"
                    title="Show the line for this setting"
                    aria-pressed={index === picked}
                    onClick={() => pick(index)}
                  >
                    {name}
                  </button>
                ) : (
                  name
                )}
                {index === best && (
                  <span class="irl-good" title="Recommended">
                    {" "}
                    ◆
                  </span>
                )}
              </td>
              <td class="irl-figure">{memory}</td>
              <td class="irl-figure">{time}</td>
              <td class={classes(signOf(status) === "error" && "error")}>
                <Icon name={signOf(status)} /> {gradient}
              </td>
            </tr>
          ))}
        </table>
      </div>
    </>
  );
}
