/** The values that no op computes: the arguments of functions, of loops and of other regions. */

import { item } from "../common/dom.js";

/** @import { Code } from "./types.js" */

/** @type {(code: Code, op: number) => boolean} */
export const isLoop = (code, op) => item(code.names, op) === "stablehlo.while";

/**
 * An op's arguments, each as the values that stand for it. A loop has two for each value that it
 * carries: one in its condition and one in its body.
 * @type {(code: Code, op: number) => number[][]}
 */
export function argumentsOf(code, op) {
  const blocks = code.arguments[op] ?? [];
  if (isLoop(code, op) && blocks.length)
    return blocks[0].map((_, position) => blocks.map((block) => block[position]));
  return blocks.flat().map((value) => [value]);
}

/**
 * A value's position in `argumentsOf` the op that holds it, or -1 for a result.
 * @type {(code: Code, value: number) => number}
 */
export const positionOf = (code, value) =>
  argumentsOf(code, code.values.ops[value]).findIndex((values) => values.includes(value));

/**
 * The argument that a name on one of an op's own lines declares, or -1.
 * @type {(code: Code, line: number, name: string) => number}
 */
export function declaredOn(code, line, name) {
  const op = code.owners[line];
  const named = (code.arguments[op] ?? []).flat().filter((at) => code.values.names[at] === name);
  if (named.length < 2 || isLoop(code, op)) return named[0] ?? -1;
  // The regions of one op may use the same names.
  let earlier = 0;
  for (let at = code.starts[op]; at < line; at++)
    if (code.owners[at] === op && code.lines[at].includes(`${name}:`)) earlier++;
  return named[earlier] ?? -1;
}

/**
 * The position that an argument has in another stage, or -1 if that cannot be told. Passes drop
 * and add arguments, so a position counts only while all the types are as they were.
 * @param {{code: Code, op: number}} from
 * @param {number} position
 * @param {{code: Code, op: number}} to
 */
export function followArgument(from, position, to) {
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

/** @type {(code: Code, values: number[]) => number[]} the ops that use any of the values */
export function usersOf(code, values) {
  const wanted = new Set(values);
  return code.operands.flatMap((used, op) => (used.some((one) => wanted.has(one)) ? [op] : []));
}
