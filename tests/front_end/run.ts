/** The run of test_units.py. Stage 1 changes nothing, 2 drops `abs`, and 3 merges the sines. */

import { readFileSync } from "node:fs";
import { pageHost } from "../../widgets/src/explorer/hosts/page.ts";
import { Store } from "../../widgets/src/explorer/state/store.ts";

export function open() {
  const host = pageHost(JSON.parse(readFileSync(process.env.ANSWERS, "utf8")));
  return new Store(host, host.state.value);
}

/** The ops of a stage whose line holds this text. */
export async function opsWith(store, stage, text) {
  const { lines, owners } = await store.ask(["code", store.entry(stage).base]);
  return lines.flatMap((line, at) => (line.includes(text) ? [owners[at]] : []));
}

export const settled = () => new Promise(setImmediate);
