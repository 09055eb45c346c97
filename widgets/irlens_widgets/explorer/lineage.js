/** Follow an op from stage to stage along the links that the host gives. */

import { item } from "../common/dom.js";

/** @import { Host, StageEntry } from "./types.js" */
/** @typedef {{host: Host, entry: (id: string) => StageEntry}} Stages */
/**
 * @typedef {object} At
 * @property {string} stage  always a base stage
 * @property {number} op
 * @property {number} [argument]  a position among the op's arguments, if one of them is meant
 */
/** @typedef {At & {what: string}} Event */

/**
 * The stages with a module of their own that lead to this one, latest first.
 * @param {Stages} stages
 * @param {string} id
 */
function chain({ entry }, id) {
  const ids = [];
  for (let at = /** @type {string | null} */ (id); at; at = entry(entry(at).base).previous) {
    ids.push(entry(at).base);
  }
  return ids;
}

/**
 * The op that stands for `from` in another stage, or -1.
 * @param {Stages} stages
 * @param {At} from
 * @param {string} to
 */
export async function follow(stages, from, to) {
  const [behind, ahead] = [chain(stages, from.stage), chain(stages, to)];
  const back = behind.filter((id) => !ahead.includes(id));
  const forward = ahead.filter((id) => !behind.includes(id)).reverse();
  const links = await Promise.all(
    [...back, ...forward].map((id) => stages.host.ask(["links", id])),
  );
  return links.reduce(
    (op, link, i) => (op < 0 ? op : link[i < back.length ? "back" : "forward"][op]),
    from.op,
  );
}

/**
 * What each step did to an op, from the step that made it to the stage `last`.
 * @param {Stages} stages
 * @param {At} at
 * @param {string} name
 * @param {string} last
 * @returns {Promise<Event[]>}
 */
export async function history(stages, at, name, last) {
  /** @type {Event[]} */
  const events = [];
  const behind = chain(stages, at.stage);
  let { op } = at;
  let current = name;
  for (const [depth, stage] of behind.entries()) {
    if (depth === behind.length - 1) {
      events.unshift({ stage, op, what: current === name ? "written" : `written as ${current}` });
      break;
    }
    const links = await stages.host.ask(["links", stage]);
    const [change, earlier] = [item(links.changes, op), links.back[op]];
    const was = earlier < 0 ? "" : await nameIn(stages, behind, depth + 1, earlier);
    if (!was) events.unshift({ stage, op, what: "made" });
    else if (was !== current) events.unshift({ stage, op, what: `made from ${was}` });
    else if (change !== "same") events.unshift({ stage, op, what: PAST[change] });
    if (!was) break;
    [op, current] = [earlier, was];
  }

  [op, current] = [at.op, name];
  for (const stage of chain(stages, last)
    .filter((id) => !behind.includes(id))
    .reverse()) {
    const links = await stages.host.ask(["links", stage]);
    const fate = item(links.fates, op);
    op = links.forward[op];
    if (op < 0) return [...events, { stage, op, what: "removed" }];
    const [now, change] = [item(links.names, op), item(links.changes, op)];
    if (fate === "replaced") events.push({ stage, op, what: `merged into ${now}` });
    else if (now !== current) events.push({ stage, op, what: `became ${now}` });
    else if (change !== "same") events.push({ stage, op, what: PAST[change] });
    current = now;
  }
  return events;
}

const PAST = { added: "copied", changed: "changed", rewired: "rewired", moved: "moved" };

/** @type {(stages: Stages, ids: string[], depth: number, op: number) => Promise<string>} */
async function nameIn({ host }, ids, depth, op) {
  const isInput = depth === ids.length - 1;
  return item((await host.ask([isInput ? "code" : "links", ids[depth]])).names, op);
}
