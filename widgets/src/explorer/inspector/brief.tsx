/** The selection in one line, for the bottom row. */

import { item, plural, short } from "../../ui/words.ts";
import { usersOf } from "../ir/arguments.ts";
import { isForwardMode, resultName } from "../ir/ops.ts";
import type { SourceLine } from "../ir/source_lines.ts";
import { useSourceFiles } from "../lines/source_pane.tsx";
import { asSourceLine } from "../state/selection.ts";
import type { SceneProps } from "../view.ts";
import { usePaths } from "./activity.tsx";

function Label({ at }: { at: SourceLine }) {
  return `${useSourceFiles().value?.[at.file]?.label ?? "line"}:${at.line}`;
}

export function Brief({ scene }: SceneProps) {
  const { code, entry, op, argument, picked, primals, adjoints } = scene;
  const line = asSourceLine(picked);
  const paths = usePaths(scene, op > 0).value;
  const derived =
    adjoints.size > 0 && plural(adjoints.size, isForwardMode(code) ? "tangent op" : "adjoint");

  function words() {
    if (line) return [<Label at={line} />, plural(primals.size, "op"), derived];
    if (argument.length) {
      const { names, labels, types } = code.values;
      const [value] = argument;
      return [
        `${names[value]} ${labels[value] ?? ""}`,
        short(item(types, value)),
        plural(usersOf(code, argument).length, "user"),
      ];
    }
    if (op <= 0)
      return [
        `${entry.id} ${entry.name}`,
        picked ? "the selection is not in this stage" : plural(entry.ops, "op"),
      ];
    const activity =
      paths && code.results[op].length > 0 && (item(paths.active, op) ? "active" : "inactive");
    return [
      `${resultName(code, op) ?? ""} ${short(item(code.names, op))}`,
      item(code.sources, op)?.[0],
      activity,
      derived,
    ];
  }

  const [name, ...facts] = words();
  return (
    <>
      <code>{name}</code>
      <span class="irl-muted">{facts.map((fact) => fact && ` · ${fact}`)}</span>
    </>
  );
}
