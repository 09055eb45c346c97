import assert from "node:assert/strict";
import { test } from "node:test";
import { follow, history } from "../../widgets/src/explorer/state/lineage.ts";
import { open, opsWith } from "./run.ts";

const store = open();
const told = async (op) =>
  (await history(store, { stage: "0", op }, "3")).map(({ stage, what }) => `${stage} ${what}`);

test("an op is found in every stage, from every stage", async () => {
  for (const from of ["0", "2", "3"])
    for (const to of ["0", "1", "2", "3"]) {
      const [op] = await opsWith(store, from, "stablehlo.multiply");
      assert.deepEqual(
        [await follow(store, { stage: from, op }, to)],
        await opsWith(store, to, "stablehlo.multiply"),
      );
    }
});

test("a dead op ends where it is removed", async () => {
  const [op] = await opsWith(store, "0", "stablehlo.abs");
  assert.equal(await follow(store, { stage: "0", op }, "1"), op);
  assert.equal(await follow(store, { stage: "0", op }, "3"), -1);
  assert.deepEqual(await told(op), ["0 written", "2 removed"]);
});

test("two ops that are merged both lead to the one that is left", async () => {
  const [left] = await opsWith(store, "3", "stablehlo.sine");
  const both = await opsWith(store, "0", "stablehlo.sine");
  for (const op of both) assert.equal(await follow(store, { stage: "0", op }, "3"), left);
  assert.equal((await told(both[1])).at(-1), "3 merged into stablehlo.sine");
});
