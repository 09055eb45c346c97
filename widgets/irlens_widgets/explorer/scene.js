/** Fetch a stage's code, and carry the selection over to it. */

import { item } from "../common/dom.js";
import { argumentsOf, followArgument } from "./arguments.js";
import { follow } from "./lineage.js";
import { opsOf } from "./source_lines.js";

/** @import { SourceLine } from "./source_lines.js" */
/** @import { At } from "./lineage.js" */
/** @import { Store } from "./store.js" */
/** @import { Code } from "./types.js" */

/**
 * @typedef {object} Selection
 * @property {number} op  for an argument, the op that holds it
 * @property {number[]} argument  the values that stand for the selected argument, if one is
 * @property {Set<number>} adjoints  the ops that differentiate the selected op or line
 * @property {Set<number>} primals  the line's other ops, or the op's copies in a derivative
 */

/** @param {string} phase */
export const isDerivative = (phase) => phase === "reverse" || phase === "tangent";

/** @type {(code: Code, op: number) => string} */
export const phaseOf = ({ roles }, op) => (roles ? item(roles.phases, op) : "");

/** @param {Selection} selection  the ops that it lights, in order */
export const litOps = ({ primals, adjoints }) => [...primals, ...adjoints].sort((a, b) => a - b);

/**
 * @param {Store} store
 * @param {At | SourceLine | null} picked
 * @param {string} id
 * @param {Code} code  of the stage `id`
 * @returns {Promise<Selection>}
 */
export async function selectionIn(store, picked, id, code) {
  /** @type {Selection} */
  const selection = { op: -1, argument: [], adjoints: new Set(), primals: new Set() };
  /** @param {number} op */
  const light = (op) => selection[isDerivative(phaseOf(code, op)) ? "adjoints" : "primals"].add(op);
  if (!picked) return selection;
  if ("file" in picked) {
    opsOf(code, picked).forEach(light);
    return selection;
  }
  const op = await follow(store, picked, id);
  if (op < code.starts.length) selection.op = op;
  if (picked.argument !== undefined) {
    const from = { code: await store.host.ask(["code", picked.stage]), op: picked.op };
    const position = followArgument(from, picked.argument, { code, op: selection.op });
    selection.argument = argumentsOf(code, selection.op)[position] ?? [];
  } else if (code.roles) {
    const primal = await follow(store, picked, code.roles.before);
    code.roles.primals.forEach((of, other) => {
      if (of === primal && of > 0 && phaseOf(code, other)) light(other);
    });
  }
  return selection;
}

/**
 * Ask for the neighbours' code and diffs, one at a time, so that stepping is instant.
 * @param {Store} store
 * @param {() => boolean} isWanted
 */
export async function prefetch(store, isWanted) {
  const { host } = store;
  for (const entry of [store.neighbour(1), store.entry(store.stage), store.neighbour(-1)]) {
    if (!entry || !isWanted()) continue;
    try {
      await host.ask(["code", entry.base]);
      if (!entry.previous || !entry.changed) continue;
      await host.ask(["links", entry.base]);
      if (store.view !== "diff") continue;
      await host.ask(["code", store.entry(entry.previous).base]);
      await host.ask(["diff", store.entry(entry.previous).base, entry.base]);
    } catch {
      return; // If the user goes there, the question is asked again and its error is shown.
    }
  }
}
