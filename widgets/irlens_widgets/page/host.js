/** The host in a saved page: every answer that it can give is embedded in it. */

import { mount } from "../explorer/explorer.js";

/** @import { Diff, Host, Position, Summary } from "../explorer/types.js" */
/** @typedef {{summary: Summary, position: Position, answers: Record<string, any>,
 *   errors: Record<string, string>}} Data */

/** @type {(diff: Diff) => Diff} the same two stages, compared the other way round */
function mirrored({ kinds, left, right, spans, counts }) {
  const opposite = /** @type {const} */ ({ added: "removed", removed: "added" });
  const pool = kinds.pool.map((kind) =>
    kind === "added" || kind === "removed" ? opposite[kind] : kind,
  );
  return {
    kinds: { ...kinds, pool },
    left: right,
    right: left,
    spans: Object.fromEntries(Object.entries(spans).map(([row, [old, now]]) => [row, [now, old]])),
    counts: { ...counts, added: counts.removed, removed: counts.added },
  };
}

/** @type {Record<string, string>} what is missing, by question */
const MISSING = {
  activity: "the paths of this stage",
  graph: "this graph",
  diff: "this comparison",
  temporaries: "XLA's memory",
  inner: "these steps",
  text: "this stage's whole text, since long constants are cut short",
};

/**
 * @param {Data} data
 * @returns {Host}
 */
function pageHost({ summary, position, answers, errors }) {
  /** @param {unknown[]} question */
  function known(question) {
    const key = JSON.stringify(question);
    if (key in errors) throw new Error(`This failed when the page was made: ${errors[key]}`);
    return answers[key];
  }
  const base = (/** @type {unknown} */ id) =>
    summary.stages.find((entry) => entry.id === id)?.base ?? id;

  /** @param {unknown[]} question */
  function nearest(question) {
    const [name, stage, root] = question;
    if (name === "graph") {
      const first = known([name, base(stage), -1, -1, -1, ""]);
      const fits = first && (root === -1 || root === first.function);
      const usual = fits ? first : known([name, base(stage), root, -1, -1, ""]);
      const layout = question[5];
      if (!layout || !usual?.hasSweeps || usual.layout === layout) return usual;
      return known([name, base(stage), usual.function, -1, -1, layout]);
    }
    if (name === "diff" && !known(question)) {
      const reverse = known([name, root, stage]);
      return reverse && mirrored(reverse);
    }
    if (name === "inner" && known(question)?.more) {
      const note = "This page holds the first rewrites only; irlens shows the rest.";
      return { ...known(question), more: false, note };
    }
    /** @type {string | undefined} */
    const text = name === "text" ? known(["code", stage])?.lines.join("\n") : undefined;
    // Long constants are cut short in a page.
    return text && !text.includes("…") ? { text: `${text}\n` } : known(question);
  }

  return {
    live: false,
    prefersSplit: () => false,
    events: new EventTarget(),
    summary: () => summary,
    position: () => position,
    report() {},
    busy: () => false,
    stop() {},
    start() {},
    cancel() {},
    async change() {},
    async ask(question) {
      const answer = nearest(question);
      if (answer) return answer;
      const missing = MISSING[question[0]] ?? "that";
      throw new Error(`This page does not hold ${missing}; open the module in irlens.`);
    },
  };
}

export async function render() {
  const bytes = Uint8Array.from(atob(document.body.dataset.trace ?? ""), (c) => c.charCodeAt(0));
  const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const host = pageHost(await new Response(unpacked).json());
  mount(document.body, () => host);
  /** @type {HTMLElement | null} */ (document.querySelector(".irlens"))?.focus();
}
