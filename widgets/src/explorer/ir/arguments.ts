/** The values that no op computes: the arguments of functions, of loops and of other regions. */

import type { Code } from "../../answers.ts";
import { item } from "../../ui/words.ts";

export const isLoop = (code: Code, op: number) => item(code.names, op) === "stablehlo.while";

/**
 * An op's arguments, each as the values that stand for it. A loop has two for each value that it
 * carries: one in its condition and one in its body.
 */
export function argumentsOf(code: Code, op: number): number[][] {
  const blocks = code.arguments[op] ?? [];
  if (isLoop(code, op) && blocks.length)
    return blocks[0].map((_, position) => blocks.map((block) => block[position]));
  return blocks.flat().map((value) => [value]);
}

/** A value's position in `argumentsOf` the op that holds it, or -1 for a result. */
export const positionOf = (code: Code, value: number) =>
  argumentsOf(code, code.values.ops[value]).findIndex((values) => values.includes(value));

/** The value that a name on a line stands for, or -1. */
export function valueNamed(code: Code, line: number, name: string) {
  const op = code.owners[line];
  if (op < 0) return -1;
  const hasName = (value: number) => code.values.names[value] === name;
  const own = [...code.operands[op], ...code.results[op]].find(hasName);
  const declared = (code.arguments[op] ?? []).flat().filter(hasName);
  if (own !== undefined || declared.length < 2 || isLoop(code, op)) return own ?? declared[0] ?? -1;
  // The regions of one op may use the same names.
  let earlier = 0;
  for (let at = code.starts[op]; at < line; at++)
    if (code.owners[at] === op && code.lines[at].includes(`${name}:`)) earlier++;
  return declared[earlier] ?? -1;
}

type Holder = { code: Code; op: number };

/**
 * The position that an argument has in another stage, or -1 if that cannot be told. Passes drop
 * and add arguments, so a position counts only while all the types are as they were.
 */
export function followArgument(from: Holder, position: number, to: Holder) {
  const [old, now] = [from, to].map(({ code, op }) =>
    argumentsOf(code, op).map(([value]) => ({
      label: code.values.labels[value],
      type: item(code.values.types, value),
    })),
  );
  const label = old[position]?.label;
  const namesakes = now.filter((one) => label && one.label === label);
  if (namesakes.length === 1) return now.indexOf(namesakes[0]);
  const isAlike = old.length === now.length && old.every(({ type }, i) => type === now[i].type);
  return isAlike ? position : -1;
}

/** The ops that use any of the values. */
export function usersOf(code: Code, values: number[]) {
  const wanted = new Set(values);
  return code.operands.flatMap((used, op) => (used.some((one) => wanted.has(one)) ? [op] : []));
}
