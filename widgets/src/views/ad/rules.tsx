/** Under the modules: the rules that Enzyme applied to the selected op, or to a line's ops. */

import type { Scene } from "../../explorer/state/store.ts";
import { useAnswer, useStore } from "../../explorer/state/workspace.ts";
import { item, short } from "../../ui/words.ts";

const HINT = "Click a line in any pane to see what belongs to it in the others.";

export function Rules({
  after: {
    code: { roles },
    adjoints,
    picked,
  },
}: {
  after: Scene;
}) {
  const store = useStore();
  const ops = [...new Set([...adjoints].map((op) => roles?.primals[op] ?? -1))]
    .filter((op) => op > 0)
    .sort((a, b) => a - b);
  const names = useAnswer(ops.length > 0 && ["code", roles!.before]).value?.names;
  const { value: rules, error } = useAnswer(ops.length > 0 && ["rules", roles!.before]);

  function rows() {
    if (!picked) return HINT;
    if (!ops.length) return "No op of the derivative is credited to what is selected.";
    if (!rules || !names)
      return error ? `The rules could not be read. ${error}` : "Reading the rules…";

    // Ops with the same rule, as in each layer of a model, are listed once.
    const distinct = Map.groupBy(
      ops.filter((op) => item(rules, op)),
      (op) => item(rules, op)!,
    );
    if (!distinct.size) return "What AD made of this is not shown as a formula.";
    return [...distinct].map(([rule, [op]]) => (
      <>
        <button onClick={() => store.selection.set(store.at(op, roles!.before))}>
          {short(item(names, op))}
        </button>
        <span>
          {rule.split("\n").map((formula) => (
            <code>{formula}</code>
          ))}
        </span>
      </>
    ));
  }

  const shown = rows();
  return (
    <div class="irl-rules" role="group" aria-label="Rules" tabIndex={0}>
      {typeof shown === "string" ? <p class="irl-muted">{shown}</p> : shown}
    </div>
  );
}
