/** Edits in the browser. tests/api/test_history.py has Undo and Redo of experiments. */

import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";
import { PipelineDraft } from "../../widgets/src/explorer/passes/draft.ts";
import { editsOf, keep, typedOn } from "../../widgets/src/views/edit/drafts.ts";
import { settled } from "./run.ts";

const stored = new Map();
globalThis.localStorage = {
  get length() {
    return stored.size;
  },
  key: (at) => [...stored.keys()][at],
  getItem: (key) => stored.get(key) ?? null,
  setItem: (key, text) => stored.set(key, text),
  removeItem: (key) => stored.delete(key),
};
beforeEach(() => stored.clear());

const first = { digest: "first", text: "a\nabs\nz\n" };
const texts = () =>
  editsOf(first)
    .map(({ text }) => text)
    .sort();

test("each edit that was run comes back, and each edit of it", () => {
  keep(first, "a\nsine\nz\n", "sine");
  keep({ digest: "sine", text: "a\nsine\nz\n" }, "b\nsine\nz\n", "more");
  keep(first, "a\ntanh\nz\n", "tanh");
  keep(first, "a\nhalf typed\nz\n");
  assert.deepEqual(texts(), ["a\nhalf typed\nz\n", "a\nsine\nz\n", "a\ntanh\nz\n", "b\nsine\nz\n"]);
  assert.equal(typedOn(first), "a\nhalf typed\nz\n");
});

test("Revert drops only what was not run", () => {
  keep(first, "run", "ran");
  keep(first, "typed");
  keep(first, first.text);
  assert.deepEqual([typedOn(first), texts()], [null, ["run"]]);
});

test("an edit that was undone by hand and run again ends the search", () => {
  keep(first, "other", "other");
  keep({ digest: "other", text: "other" }, first.text, "first");
  assert.deepEqual(texts(), ["other"]);
});

test("an edit that version 0.1 stored comes back", () => {
  stored.set("irlens-draft:first", '{"head":2,"tail":3,"middle":"old","ranAs":"","time":1}');
  assert.deepEqual(texts(), ["a\nold\nz\n"]);
});

test("any edit is kept exactly, and past 40 those that were run go first", () => {
  let seed = 1;
  const below = (count) => (seed = (seed * 48271) % 2147483647) % count;
  const text = () => Array.from({ length: below(8) }, () => "ab\n"[below(3)]).join("");
  keep(first, "still typed");
  for (let round = 0; round < 300; round++) {
    const [original, edit] = [{ digest: `text${round}.`, text: text() }, text()];
    keep(original, edit, `ran${round}.`);
    assert.deepEqual(
      editsOf(original).map((one) => one.text),
      edit === original.text ? [] : [edit],
    );
  }
  assert.deepEqual([stored.size, typedOn(first)], [40, "still typed"]);
});

test("quick changes to the pipeline are sent as one, and a refusal takes them back", async () => {
  const sent = [];
  const make = ([, , leftOut]) => new Promise((end) => sent.push({ leftOut, end }));
  const draft = new PipelineDraft({
    make,
    inTurn: (work) => work(),
    store: { ask: async () => {} },
  });
  const [made] = ["a", "b", "c"].map((name) => draft.change({ steps: [], leftOut: [name] }));
  sent[0].end(true);
  await settled();
  assert.deepEqual(
    sent.map(({ leftOut }) => leftOut),
    [["a"], ["c"]],
  );
  sent[1].end(false);
  assert.deepEqual([await made, draft.ahead.value], [false, null]);
});
