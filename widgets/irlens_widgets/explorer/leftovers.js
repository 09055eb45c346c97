/** AD leaves each function that it has differentiated in the module, until an inliner deletes it. */

import { item } from "../common/dom.js";

/** @import { Code } from "./types.js" */

/** @type {WeakMap<Code, number[]>} */
const known = new WeakMap();

/** @param {Code} code  for each op, the unused function that holds it, or else 0 */
export function leftovers(code) {
  if (!known.has(code)) known.set(code, find(code));
  return known.get(code) ?? [];
}

/** @param {Code} code */
function find(code) {
  const { roles, functions, parents, callees } = code;
  /** @type {number[]} */
  const homes = [];
  parents.forEach((parent, op) => (homes[op] = op in functions ? op : (homes[parent] ?? 0)));
  if (!roles) return homes.fill(0);
  const derivatives = new Set(homes.filter((_, op) => item(roles.phases, op)));
  const differentiated = new Set([...derivatives].map((home) => roles.primals[home]));
  const called = new Set(Object.values(callees));
  /** @type {Map<number, number[]>} */
  const calls = new Map([0, ...Object.keys(functions).map(Number)].map((home) => [home, []]));
  for (const [op, callee] of Object.entries(callees)) calls.get(homes[Number(op)])?.push(callee);
  const used = new Set(
    [...calls.keys()].filter(
      (home) =>
        !home ||
        derivatives.has(home) ||
        !(called.has(home) || (roles.primals[home] > 0 && differentiated.has(roles.primals[home]))),
    ),
  );
  for (const home of used) for (const callee of calls.get(home) ?? []) used.add(callee);
  return homes.map((home) => (used.has(home) ? 0 : home));
}
