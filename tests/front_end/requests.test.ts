/** The browser's half. tests/widgets/test_replies.py has the kernel's. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { AnswerCache } from "../../widgets/src/explorer/hosts/cache.ts";
import { Requests } from "../../widgets/src/kernel/requests.ts";
import { settled } from "./run.ts";

/** A kernel that does each request once, behind a line that loses what `loses` says. */
function connect(t, loses = () => false) {
  t.mock.timers.enable({ apis: ["setInterval"] });
  const kernel = { done: [], queue: [], isBusy: false, version: 0, answers: new Map() };
  const pass = (message, deliver) => loses(message) || queueMicrotask(deliver);
  const reply = (message) =>
    pass(message, () => requests.hear({ ...message, version: kernel.version }));
  const publish = () =>
    pass({ type: "state" }, () =>
      requests.take({ state: kernel.done.length, version: kernel.version, isActive: false }),
    );

  function receive({ type, id, question, waiting, version }) {
    if (type === "poll") {
      if (version !== kernel.version) publish();
      return reply({ type: "status", unknown: waiting });
    }
    reply({ type: "heard", id });
    if (!kernel.answers.has(id)) {
      kernel.answers.set(id, question[1]);
      kernel.done.push(question);
      if (question[0] === "change") (kernel.version++, publish());
    }
    reply({ type: "answer", id, answer: kernel.answers.get(id) });
  }

  const send = (message) =>
    pass(message, () => (kernel.isBusy ? kernel.queue.push(message) : receive(message)));
  const requests = new Requests(send, { state: 0, version: 0, isActive: false });
  async function wait(seconds) {
    for (let half = 0; half < 2 * seconds; half++) {
      await settled();
      t.mock.timers.tick(500);
    }
    await settled();
  }
  function wake() {
    kernel.isBusy = false;
    kernel.queue.splice(0).forEach(receive);
  }
  return { requests, kernel, wait, wake };
}

for (const lost of ["request", "answer", "state"])
  test(`a change whose ${lost} is lost is made once, and its state arrives`, async (t) => {
    let count = 0;
    const { requests, kernel, wait } = connect(t, ({ type }) => type === lost && !count++);
    const state = requests.change(["change"]).then(() => requests.state);
    await wait(3);
    assert.deepEqual([await state, kernel.done, requests.isBusy.value], [1, [["change"]], false]);
  });

test("with a third of all messages lost, every question gets its own answer", async (t) => {
  let seed = 1;
  const { requests, kernel, wait } = connect(
    t,
    () => (seed = (seed * 48271) % 2147483647) % 3 === 0,
  );
  const numbers = [...Array(200).keys()];
  const answers = Promise.all(numbers.map((number) => requests.ask(["echo", number])));
  await wait(120);
  assert.deepEqual([await answers, kernel.done.length], [numbers, 200]);
});

test("a change that is cancelled while the kernel is busy is never made", async (t) => {
  const { requests, kernel, wait, wake } = connect(t);
  const stop = new AbortController();
  kernel.isBusy = true;
  const refused = assert.rejects(requests.change(["change"], { signal: stop.signal }));
  await wait(60);
  assert.ok(requests.isBusy.value && kernel.queue.length < 25);
  stop.abort();
  await refused;
  wake();
  await wait(2);
  assert.deepEqual([kernel.version, requests.isBusy.value], [0, false]);
});

test("a kernel that is gone ends what waits, and what comes later", async (t) => {
  const { requests, kernel } = connect(t);
  kernel.isBusy = true;
  const waiting = requests.ask(["echo"]);
  requests.close("Gone.");
  for (const request of [waiting, requests.change(["change"])])
    await assert.rejects(request, /Gone/);
});

test("a long request goes in parts, none of which splits a character", async (t) => {
  const { requests, kernel } = connect(t);
  const question = ["edit", '"😀😀\\'.repeat(400_000)];
  await requests.ask(question);
  const parts = kernel.done.filter(([name]) => name === "part").map((part) => part[3]);
  assert.ok(parts.length > 2 && parts.every((part) => part.isWellFormed()));
  assert.deepEqual([JSON.parse(parts.join("")), kernel.done.at(-1)[0]], [question, "join"]);
});

test("a shared question is withdrawn only by the last who asked it, and then asked anew", async () => {
  const [cache, fetches] = [new AnswerCache(), []];
  const fetch = ({ signal }) =>
    new Promise((_, reject) => fetches.push(signal) && (signal.onabort = reject));
  const stops = [new AbortController(), new AbortController()];
  const ends = stops.map(({ signal }) => assert.rejects(cache.get("key", { signal }, fetch)));
  for (const [at, stop] of stops.entries()) {
    stop.abort();
    await ends[at];
    await new Promise((resolve) => setTimeout(resolve, 5));
    assert.deepEqual(
      fetches.map(({ aborted }) => aborted),
      [at === 1],
    );
  }
  assert.equal(await cache.get("key", {}, async () => "anew"), "anew");
});
