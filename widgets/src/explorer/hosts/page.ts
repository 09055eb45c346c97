/** The host in an offline page. irlens/session/offline.py chose its answers. */

import { signal } from "@preact/signals";
import type { Diff, Summary } from "../../answers.ts";
import { Final } from "../../ui/words.ts";
import type { Host, Place } from "./host.ts";

type Contents = {
  summary: Summary;
  position: Place;
  answers: Record<string, any>;
  errors: Record<string, string>;
};

/** What is missing, by question. */
const MISSING: Record<string, string> = {
  activity: "the paths of this stage",
  graph: "this graph",
  diff: "this comparison",
  temporaries: "XLA's memory",
  inner: "these steps",
  text: "this stage's whole text, since long constants are cut short",
};

/** The same two stages, compared the other way round. */
function mirrored({ kinds, left, right, spans, counts }: Diff): Diff {
  const pool = kinds.pool.map((kind) =>
    kind === "added" ? "removed" : kind === "removed" ? "added" : kind,
  );
  return {
    kinds: { ...kinds, pool },
    left: right,
    right: left,
    spans: Object.fromEntries(Object.entries(spans).map(([row, [old, now]]) => [row, [now, old]])),
    counts: { ...counts, added: counts.removed, removed: counts.added },
  };
}

export function pageHost({ summary, position, answers, errors }: Contents): Host {
  function known(...question: unknown[]) {
    const key = JSON.stringify(question);
    if (key in errors) throw new Final(`This failed when the page was made: ${errors[key]}`);
    return answers[key];
  }

  function nearestGraph([, id, root, , , layout]: unknown[]) {
    const stage = summary.stages.find((entry) => entry.id === id)?.base ?? id;
    const first = known("graph", stage, -1, -1, -1, "");
    const fits = first && (root === -1 || root === first.function);
    const usual = fits ? first : known("graph", stage, root, -1, -1, "");
    if (!layout || !usual?.hasSweeps || usual.layout === layout) return usual;
    return known("graph", stage, usual.function, -1, -1, layout);
  }

  function nearest(question: unknown[]) {
    const [name, first, second] = question;
    if (name === "graph") return nearestGraph(question);
    const answer = known(...question);
    if (name === "diff" && !answer && known(name, second, first))
      return (answers[JSON.stringify(question)] = mirrored(known(name, second, first)));
    if (name === "inner" && answer?.more)
      return {
        ...answer,
        more: false,
        note: "This page holds the first rewrites only; irlens shows the rest.",
      };
    const text = name === "text" && known("code", first)?.lines.join("\n");
    return text && !text.includes("…") ? { text: `${text}\n` } : answer;
  }

  return {
    isLive: false,
    prefersSplit: false,
    state: signal({ summary }),
    isBusy: signal(false),
    gone: signal(""),
    place: () => position,
    onMove() {},
    report() {},
    async change() {},
    askerFor: () => async (question) => {
      const answer = nearest(question);
      if (answer) return answer;
      throw new Final(
        `This page does not hold ${MISSING[question[0]] ?? "that"}; open the module in irlens.`,
      );
    },
  };
}
