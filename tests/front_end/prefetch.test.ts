import assert from "node:assert/strict";
import { test } from "node:test";
import { worthFetching } from "../../widgets/src/explorer/state/prefetch.ts";
import { StageList } from "../../widgets/src/explorer/state/stages.ts";

/** In a run whose every step changes the module, and leaves so many ops. */
function fetched(sizes, from) {
  const entries = sizes.map((ops, at) => ({ id: `${at}`, base: `${at}`, ops, changed: true }));
  const summary = { stages: entries };
  const stages = new StageList({ value: summary, peek: () => summary });
  return worthFetching({ stages }, `${from}`).map(({ id }) => Number(id));
}

test("of small or huge stages, only the neighbours are fetched", () => {
  assert.deepEqual(fetched(Array(7).fill(50), 3), [4, 3, 2]);
  assert.deepEqual(fetched(Array(7).fill(60_000), 0), [1, 0]);
});

test("large stages follow, the nearest first", () => {
  assert.deepEqual(fetched([5000, 5000, 5000, 5000, 5000, 5000, 50], 3), [4, 3, 2, 5, 1, 0]);
});

test("no more than 100,000 ops are fetched ahead", () => {
  assert.deepEqual(fetched(Array(9).fill(30_000), 0), [1, 0, 2]);
});
