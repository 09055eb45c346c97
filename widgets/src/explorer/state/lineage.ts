/** Follow an op from stage to stage. */

import type { StageEntry } from "../../answers.ts";
import { item } from "../../ui/words.ts";
import type { Ask } from "../hosts/host.ts";

/** What following needs of a run. */
export type Stages = { ask: Ask; entry: (id: string) => StageEntry };
/** An op of a base stage or, with `argument`, that position among its arguments. */
export type At = { stage: string; op: number; argument?: number };
export type Happening = At & { what: string };

const PAST = { added: "copied", changed: "changed", rewired: "rewired", moved: "moved" };

/** The stages with a module of their own that lead to this one, latest first. */
function chain({ entry }: Stages, id: string) {
  const ids = [];
  for (let at: string | null = id; at; at = entry(entry(at).base).previous)
    ids.push(entry(at).base);
  return ids;
}

const without = (ids: string[], others: string[]) => ids.filter((id) => !others.includes(id));

/** The op that stands for `from` in another stage, or -1. */
export async function follow(stages: Stages, from: At, to: string) {
  const [behind, ahead] = [chain(stages, from.stage), chain(stages, to)];
  const [back, forward] = [without(behind, ahead), without(ahead, behind).reverse()];
  const links = await Promise.all([...back, ...forward].map((id) => stages.ask(["links", id])));
  return links.reduce(
    (op, link, i) => (op < 0 ? op : link[i < back.length ? "back" : "forward"][op]),
    from.op,
  );
}

/** What each step did to an op, from the step that made it to the stage `last`. */
export async function history(stages: Stages, at: At, last: string): Promise<Happening[]> {
  const name = item((await stages.ask(["code", at.stage])).names, at.op);
  return [...(await past(stages, at, name)), ...(await future(stages, at, name, last))];
}

async function past(stages: Stages, at: At, name: string) {
  const [behind, events] = [chain(stages, at.stage), [] as Happening[]];
  let [op, current] = [at.op, name];
  for (const [depth, stage] of behind.slice(0, -1).entries()) {
    const links = await stages.ask(["links", stage]);
    const [change, earlier, before] = [item(links.changes, op), links.back[op], behind[depth + 1]];
    if (earlier < 0) return [{ stage, op, what: "made" }, ...events];
    const { names } = await stages.ask([before === behind.at(-1) ? "code" : "links", before]);
    const was = item(names, earlier);
    if (was !== current) events.unshift({ stage, op, what: `made from ${was}` });
    else if (change !== "same") events.unshift({ stage, op, what: PAST[change] });
    [op, current] = [earlier, was];
  }
  const what = current === name ? "written" : `written as ${current}`;
  return [{ stage: behind[behind.length - 1], op, what }, ...events];
}

async function future(stages: Stages, at: At, name: string, last: string) {
  const events: Happening[] = [];
  let [op, current] = [at.op, name];
  for (const stage of without(chain(stages, last), chain(stages, at.stage)).reverse()) {
    const links = await stages.ask(["links", stage]);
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
