/** Facts about the ops of a stage. Op 0 is the module. */

import type { Code } from "../../answers.ts";
import { item } from "../../ui/words.ts";

/** Works a fact out once for each stage. */
export function perCode<Fact>(find: (code: Code) => Fact) {
  const known = new WeakMap<Code, Fact>();
  return (code: Code) => known.get(code) ?? (known.set(code, find(code)).get(code) as Fact);
}

export const phaseOf = ({ roles }: Code, op: number) => (roles && item(roles.phases, op)) || "";

export const isDerivative = (code: Code, op: number) =>
  ["reverse", "tangent"].includes(phaseOf(code, op));

export const isForwardMode = (code: Code) => !!code.roles?.phases.pool.includes("tangent");

export const isConstant = (code: Code, op: number) => item(code.names, op).endsWith(".constant");

/** The op whose line shows this one. The body of a short reduction has none of its own. */
export const printedAs = (code: Code, op: number) => (op > 0 ? code.owners[code.starts[op]] : -1);

/** Its first result, without the number that it has among several. */
export const resultName = (code: Code, op: number) =>
  code.values.names[code.results[op][0]]?.split("#")[0];

export function functionOf(code: Code, op: number) {
  while (op > 0 && !(op in code.functions)) op = code.parents[op];
  return op;
}

export const longestLine = perCode(({ lines }) =>
  lines.reduce((most, line) => Math.max(most, line.length), 0),
);

/**
 * For each op, the unused function that holds it, or else 0. AD leaves each function that it has
 * differentiated in the module, until an inliner deletes it.
 */
export const leftovers = perCode((code) => {
  const { roles, functions, parents, callees } = code;
  const homes: number[] = [];
  parents.forEach((parent, op) => (homes[op] = op in functions ? op : (homes[parent] ?? 0)));
  if (!roles) return homes.fill(0);
  const derivatives = new Set(homes.filter((_, op) => phaseOf(code, op)));
  const differentiated = new Set([...derivatives].map((home) => roles.primals[home]));
  const called = new Set(Object.values(callees));
  const calls = new Map(
    [0, ...Object.keys(functions).map(Number)].map((home) => [home, [] as number[]]),
  );
  for (const [op, callee] of Object.entries(callees)) calls.get(homes[Number(op)])?.push(callee);
  const wasDifferentiated = (home: number) =>
    roles.primals[home] > 0 && differentiated.has(roles.primals[home]);
  const isRoot = (home: number) =>
    !home || derivatives.has(home) || !(called.has(home) || wasDifferentiated(home));
  const used = new Set([...calls.keys()].filter(isRoot));
  for (const home of used) for (const callee of calls.get(home) ?? []) used.add(callee);
  return homes.map((home) => (used.has(home) ? 0 : home));
});
