/** The pieces that the inspector is built of. */

import type { ComponentChild } from "preact";
import { useState } from "preact/hooks";
import { Button, type Children } from "../../ui/controls.tsx";
import { item, short } from "../../ui/words.ts";
import { resultName } from "../ir/ops.ts";
import { useStore } from "../state/workspace.ts";
import type { SceneProps } from "../view.ts";

const FIRST_ROWS = 12;
const MORE_ROWS = 500;

/** inspector.css hides one that has nothing but its title. */
export const Part = ({ title, children }: Children & { title: string }) => (
  <section aria-label={title}>
    <h4>{title}</h4>
    {children}
  </section>
);

export function Heading({ title, hint, children }: Children & { title: string; hint?: string }) {
  const { selection } = useStore();
  return (
    <div class="irl-heading">
      <h3 title={hint}>{title}</h3>
      {selection.picked.value && (
        <button
          class="irl-clear"
          title="Clear the selection (Esc)"
          onClick={() => selection.jump(null)}
        >
          Clear
        </button>
      )}
      {children}
    </div>
  );
}

export const Snippet = ({ children }: Children) => (
  <div class="irl-snippet" tabIndex={0}>
    {children}
  </div>
);

type LinkProps = { name: string; note: string; go: () => void; isCurrent?: boolean };

export const Link = ({ name, note, go, isCurrent }: LinkProps) => (
  <button class="irl-link" title={`${name} ${note}`} aria-current={isCurrent} onClick={go}>
    <code>{name}</code>
    <span class="irl-muted">{note}</span>
  </button>
);

type RowsProps<Item> = { items: Item[]; row: (item: Item) => ComponentChild; first?: number };

/** The first rows of a list, and a button for the rest. */
export function FirstRows<Item>({ items, row, first = FIRST_ROWS }: RowsProps<Item>) {
  const [limit, setLimit] = useState(first);
  const left = items.length - limit;
  const some = left > MORE_ROWS ? `${MORE_ROWS} of ` : "";
  const showMore = () => setLimit(limit + MORE_ROWS);
  return (
    <>
      {items.slice(0, limit).map((one) => row(one))}
      {left > 0 && (
        <Button look="irl-link irl-rest" label={`Show ${some}${left} more`} act={showMore} />
      )}
    </>
  );
}

/** With a title, each of these lists is a part of its own. */
type Listed = SceneProps & { title?: string };

const titled = (title: string | undefined, rows: ComponentChild) =>
  title ? <Part title={title}>{rows}</Part> : rows;

export function OpLinks({ scene: { code }, ops, title }: Listed & { ops: number[] }) {
  const store = useStore();
  const row = (op: number) => (
    <Link
      name={resultName(code, op) || `line ${code.starts[op] + 1}`}
      note={short(item(code.names, op))}
      go={() => store.jump(op)}
    />
  );
  return titled(title, <FirstRows items={ops} row={row} />);
}

export function ValueLinks({ scene, values, title }: Listed & { values: number[] }) {
  const store = useStore();
  const { code } = scene;
  const { ops, names, labels, types } = code.values;
  function row(value: number) {
    const isResult = code.results[ops[value]].includes(value);
    const note =
      labels[value] ?? short(isResult ? item(code.names, ops[value]) : item(types, value));
    return (
      <Link
        name={names[value] || "unnamed"}
        note={note}
        go={() => store.selection.jump(store.atValue(scene, value))}
      />
    );
  }
  return titled(title, <FirstRows items={values} row={row} />);
}
