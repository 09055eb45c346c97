/** The Code view: a stage's text, with each finding under its op. */

import { useMemo, useRef } from "preact/hooks";
import type { ShownFinding } from "../../answers.ts";
import { columnsOf, Line, marginsOf } from "../../explorer/lines/line.tsx";
import { Rows, type Memory } from "../../explorer/lines/rows.tsx";
import { SourcePane } from "../../explorer/lines/source_pane.tsx";
import { mainOps } from "../../explorer/state/selection.ts";
import { kept, useWorkspace } from "../../explorer/state/workspace.ts";
import { useViewActions, type SceneProps, type View } from "../../explorer/view.ts";
import { Button, Check } from "../../ui/controls.tsx";
import { Icon } from "../../ui/icon.tsx";
import { Hint } from "../../ui/menu.tsx";
import { classes } from "../../ui/words.ts";
import { useHeat, useProfile } from "../cost/lines.tsx";
import { EditToggle } from "../edit/edit.tsx";

const FOLD = -2;
/** In pixels. In less, the source stands above the code. */
const WIDE_FOR_TWO = 900;

export const view: View = {
  title: "Code",
  tab: 10,
  key: "c",
  display: "full",
  overlays: () => true,
  Content,
  Options,
  Tools: EditToggle,
};

function useSource() {
  const shown = kept(useWorkspace(), "source beside code", () => false);
  return { isOn: shown.value, toggle: () => void (shown.value = !shown.value) };
}

function Options() {
  return (
    <Check title="With each line's op count" {...useSource()}>
      Source <Hint>S</Hint>
    </Check>
  );
}

function Source({ scene }: SceneProps) {
  const heat = useHeat(useProfile().latest, true);
  return <SourcePane scene={scene} tallies={[{ scene, title: "ops" }]} beside={heat} />;
}

/** How many of the first lines only define debug info and locations. None fold if one is at fault. */
function debugInfoLines(lines: string[], findings: ShownFinding[]) {
  const end = Math.max(
    0,
    lines.findIndex((line) => !/^(#|$)/.test(line)),
  );
  const debug = lines.slice(0, end).filter((line) => / = (#llvm\.|loc\(|distinct)/.test(line));
  return debug.length > 2 && findings.every(({ line }) => Number(line) > end) ? end : 0;
}

function Content({ scene }: SceneProps) {
  const { store, displays, panes } = useWorkspace();
  const display = displays.full;
  const { code, entry } = scene;
  const source = useSource();
  const rows = useRef<Rows>(null);
  const query = store.query.value;
  const isUnfolded = kept(store, "debug info", () => false);
  const width = panes.viewWidth.value;
  const isBeside = source.isOn && width >= WIDE_FOR_TWO;
  const wraps = display.useWraps(isBeside ? width / 2 : width);
  useViewActions({ keys: { s: source.toggle, "ctrl+a": () => rows.current?.markAll() } });

  const findings = store.findingsIn(entry).filter(({ line }) => line);
  const faults = new Map(findings.map(({ line, severity }) => [Number(line) - 1, severity]));
  const folded = isUnfolded.value || query ? 0 : debugInfoLines(code.lines, findings);
  const list = useMemo(() => {
    const all: (number | ShownFinding)[] = code.lines.map((_, line) => line);
    for (const one of findings.toReversed().sort((a, b) => b.line! - a.line!))
      all.splice(one.line!, 0, one);
    return folded ? all.toSpliced(0, folded, FOLD) : all;
  }, [scene, folded]);
  const margins = useMemo(() => marginsOf(scene.marked), [scene]);

  const foldLabel = `⋯ ${folded} lines of debug info and aliases`;
  const unfold = () => (isUnfolded.value = true);
  function row(index: number) {
    const line = list[index];
    if (line === FOLD) return <Button look="irl-fold" label={foldLabel} act={unfold} />;
    if (typeof line === "number")
      return (
        <Line
          look={classes(faults.has(line) && `fault-${faults.get(line)}`)}
          {...{ scene, line, display, margins }}
        />
      );
    return (
      <div class={classes("inline", line.severity)} title={line.message}>
        <Icon name={line.severity} />
        <span>{line.message}</span>
      </div>
    );
  }

  function linesOf(index: number) {
    const line = list[index];
    return line === FOLD
      ? code.lines.slice(0, folded)
      : typeof line === "number"
        ? [code.lines[line]]
        : [];
  }

  const op = scene.op > 0 ? scene.op : mainOps(scene, code)[0];
  const line = scene.line >= 0 ? scene.line : op ? code.starts[op] : Math.min(...faults.keys());
  const parts = scene.line >= 0 && query ? ["mark.irl-found"] : undefined;
  return (
    <div class={classes("with-source", isBeside && "beside")}>
      {source.isOn && <Source scene={scene} />}
      <Rows
        key={store.key}
        handle={rows}
        label="Lines of the stage"
        count={list.length}
        row={row}
        columns={columnsOf(scene)}
        wraps={wraps}
        texts={{ subject: entry.base, linesOf }}
        memory={kept<Memory>(store, "code", () => ({})).value}
        target={{ when: [entry.id, line, query, scene.picked], row: list.indexOf(line), parts }}
      />
    </div>
  );
}
