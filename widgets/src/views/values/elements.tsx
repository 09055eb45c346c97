/** The lower part of the Values view: one value's elements, by iteration and a page at a time. */

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Page } from "../../answers.ts";
import type { Store } from "../../explorer/state/store.ts";
import { kept, useStore } from "../../explorer/state/workspace.ts";
import type { SceneProps } from "../../explorer/view.ts";
import { IconButton, numbered, Select } from "../../ui/controls.tsx";
import { Progress, useLoaded } from "../../ui/loading.tsx";
import { item } from "../../ui/words.ts";
import { cellOf, fetchPage, isInside, sizeOf, type Place } from "./pages.ts";

const MOST_COLUMNS_WITH_NUMBERS = 12;

/** Kept from op to op and from stage to stage, to follow one element. */
export const placeIn = (store: Store) =>
  kept<Place>(store, "element", () => ({ result: 0, time: 0, row: 0, column: 0, marked: null }));

export function Elements({ scene: { code, entry, op } }: SceneProps) {
  const store = useStore();
  const body = useRef<HTMLDivElement>(null);
  const [wanted, results] = [placeIn(store), code.results[op]];
  const result = Math.min(wanted.value.result, results.length - 1);
  const [complaint, complain] = useState("");
  const loaded = useLoaded(
    ({ signal }) => {
      const ask = (page: number) =>
        store.ask(["value", entry.base, store.input.value, op, result, page], { signal });
      return fetchPage(ask, wanted.value, signal);
    },
    [wanted.value],
  );
  useLayoutEffect(() => {
    const [frame, cell] = [body.current, body.current?.querySelector("[aria-current]")].map((one) =>
      one?.getBoundingClientRect(),
    );
    if (frame && cell)
      body.current?.scrollBy(
        cell.left - frame.left - frame.width / 2,
        cell.top - frame.top - frame.height / 2,
      );
  }, [loaded.value]);

  const [{ names, types, labels }, value] = [code.values, results[result]];
  const { page, place } = loaded.latest ?? {};
  function go(change: Partial<Place>) {
    complain("");
    wanted.value = { ...wanted.value, ...(loaded.value && place), ...change };
  }

  function goToTyped(text: string, { shape }: Page) {
    const index = (text.match(/\d+/g) ?? []).map(Number);
    if (!text.trim()) go({ marked: null });
    else if (/^[\d\s,[\]()]+$/.test(text) && isInside(index, shape)) go({ marked: index });
    else complain(`No such element: the last is [${shape.map((size) => size - 1).join(", ")}].`);
  }

  function turners({ shape, side }: Page, axis: "row" | "column", start: number) {
    const size = sizeOf(shape)[axis === "row" ? 0 : 1];
    return (
      size > side && (
        <span class="irl-value-part">
          <IconButton
            icon={axis === "row" ? "up" : "left"}
            title={`Previous ${axis}s`}
            disabled={!start}
            onClick={() => go({ [axis]: start - side, marked: null })}
          />
          {axis}s {start}–{Math.min(start + side, size) - 1} of {size.toLocaleString("en")}
          <IconButton
            icon={axis === "row" ? "down" : "right"}
            title={`Next ${axis}s`}
            disabled={start + side >= size}
            onClick={() => go({ [axis]: start + side, marked: null })}
          />
        </span>
      )
    );
  }

  function times({ count, iteration }: Page) {
    const range = { min: 0, max: count - 1, value: Math.min(wanted.value.time, count - 1) };
    const onInput = ({ currentTarget: { value } }: { currentTarget: HTMLInputElement }) =>
      value && go({ time: Math.max(0, Math.trunc(Number(value))) });
    return (
      count > 1 && (
        <span class="irl-value-part">
          <input type="range" aria-label="Iteration" {...range} onInput={onInput} />
          <b class="irl-iteration">{iteration}</b>
          <input
            type="number"
            aria-label="Go to run"
            title="Counted from 0, in the order in which they ran"
            placeholder={`run ${range.value}`}
            min={0}
            max={count - 1}
            onInput={onInput}
          />
        </span>
      )
    );
  }

  return (
    <>
      <div class="irl-value-head">
        {results.length > 1 ? (
          <Select
            label="Result"
            value={result}
            options={numbered(results.map((one) => names[one]))}
            onChange={(at) => go({ result: at })}
          />
        ) : (
          <code class="irl-value">{names[value]}</code>
        )}
        <code class="irl-type">{item(types, value)}</code>
        <span class="irl-muted">{labels[value]}</span>
        {page && place && (
          <>
            {times(page)}
            {turners(page, "row", place.row)}
            {turners(page, "column", place.column)}
            {page.firstBadTime !== null && (
              <button onClick={() => go({ time: page.firstBadTime!, marked: "bad" })}>
                Its first NaN or inf
              </button>
            )}
            {(page.cut || isMap(page)) && (
              <input
                type="search"
                aria-label="Go to element"
                placeholder={`Go to ${page.shape.map(() => 0).join(", ")}`}
                onKeyDown={({ key, currentTarget }) =>
                  key === "Enter" && goToTyped(currentTarget.value, page)
                }
              />
            )}
            <span class="irl-muted" role="status">
              {complaint || markedWords(page, place)}
            </span>
          </>
        )}
        <Progress of={loaded} doing="Running this stage" />
      </div>
      <div ref={body} class="irl-value-body" tabIndex={0}>
        {page && place && !loaded.error && grid(page, place)}
      </div>
    </>
  );
}

const isMap = ({ shape }: Page) => sizeOf(shape)[1] > MOST_COLUMNS_WITH_NUMBERS;

/** A cell's row and column within its page. */
function markedCell({ shape }: Page, { marked, row, column }: Place) {
  const [down, across] = Array.isArray(marked) ? cellOf(marked, shape) : [NaN, NaN];
  return [down - row, across - column];
}

function wordsOf({ rows, cells, shape }: Page, left: number, row: number, column: number) {
  const index = [rows[row], shape.length ? left + column : ""].filter((part) => part !== "");
  return `[${index.join(", ")}] = ${cells[row][column]}`;
}

function markedWords(page: Page, place: Place) {
  const [row, column] = markedCell(page, place);
  return page.cells[row] && wordsOf(page, place.column, row, column);
}

function grid(page: Page, place: Place) {
  const [asMap, [markedRow, markedColumn]] = [isMap(page), markedCell(page, place)];
  function cell(text: string, row: number, column: number) {
    const level = page.heat[row][column];
    return (
      <td
        class={level === null ? "irl-bad" : level < 0 ? "irl-negative" : "irl-positive"}
        title={wordsOf(page, place.column, row, column)}
        aria-current={(row === markedRow && column === markedColumn) || undefined}
        style={{ "--irl-heat": `${Math.abs(level ?? 0) * (asMap ? 90 : 35)}%` }}
      >
        {asMap ? level === null && "×" : text}
      </td>
    );
  }
  return (
    <table class={asMap ? "irl-grid irl-map" : "irl-grid"}>
      {page.cells.map((line, row) => (
        <tr>
          {!asMap && page.rows[row] && <th scope="row">{page.rows[row]}</th>}
          {line.map((text, column) => cell(text, row, column))}
        </tr>
      ))}
    </table>
  );
}
