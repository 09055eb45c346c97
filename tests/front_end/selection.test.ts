import assert from "node:assert/strict";
import { test } from "node:test";
import { mainOps } from "../../widgets/src/explorer/state/selection.ts";
import { open, opsWith, settled } from "./run.ts";

async function selectedLine(store) {
  await settled();
  const { code, op } = store.scene.value;
  return code.lines[code.starts[op]];
}

test("it outlives a stage that lacks it", async () => {
  const store = open();
  store.jump((await opsWith(store, "0", "abs"))[0], "0");
  store.go("3");
  assert.equal(await selectedLine(store), undefined);
  store.step(-1);
  store.step(-1);
  assert.match(await selectedLine(store), /stablehlo.abs/);
  assert.equal(store.scene.value.entry.id, "0");
});

test("going back undoes each jump and a clearing, and no plain click", async () => {
  const store = open();
  const [[abs], [add], [sine]] = await Promise.all(
    ["abs", ".add", "sine"].map((text) => opsWith(store, "0", text)),
  );
  store.jump(sine, "0");
  store.selection.set(store.at(abs, "0"));
  store.jump(add, "0");
  store.selection.jump(null);
  for (const wanted of [/add/, /abs/, /abs/]) {
    store.selection.back();
    assert.match(await selectedLine(store), wanted);
  }
});

test("an argument is itself in another stage", async () => {
  const store = open();
  await settled();
  const value = store.scene.value.code.values.names.indexOf("%arg1");
  store.selection.set(store.atValue(store.scene.value, value));
  store.go("0");
  await settled();
  const { code, argument } = store.scene.value;
  assert.deepEqual(
    argument.map((one) => code.values.names[one]),
    ["%arg1"],
  );
});

test("a source line lights its ops, and leads past a constant", async () => {
  const store = open();
  const code = await store.ask(["code", "3"]);
  const [[constant], [product]] = await Promise.all(
    ["constant", "multiply"].map((text) => opsWith(store, "3", text)),
  );
  const [[file, line]] = code.sourceLines.pool[code.sourceLines.at[product]];
  store.selection.set({ file, line });
  await settled();
  assert.deepEqual([...store.scene.value.primals], [product]);
  assert.deepEqual(mainOps({ primals: new Set([constant, product]), adjoints: new Set() }, code), [
    product,
  ]);
});

test("of two moves, the later one is shown, whichever answer comes first", async () => {
  const store = open();
  const { ask } = store;
  const { promise: late, resolve: arrive } = Promise.withResolvers();
  store.ask = async (question) => (question[1] === "0" && (await late), ask(question));
  store.go("0");
  store.go("2");
  await settled();
  arrive();
  await settled();
  assert.equal(store.scene.value.entry.id, "2");
});
