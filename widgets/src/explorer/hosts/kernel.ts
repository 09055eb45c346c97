/** The host in a notebook: questions go to the kernel, and the place is kept in traits. */

import { computed } from "@preact/signals";
import type { ExplorerState } from "../../answers.ts";
import type { WidgetProps } from "../../kernel/model.ts";
import { AnswerCache } from "./cache.ts";
import type { Host } from "./host.ts";

export function kernelHost({ model, requests }: WidgetProps<ExplorerState>): Host {
  const cache = new AnswerCache();
  let isReporting = false;

  // Graphs show findings and the profile, and cases go by a finding's position.
  const known = computed(() => {
    const { workbench, summary } = requests.state;
    return `${workbench.key} ${summary.findings.length} ${summary.profiles}`;
  });
  known.subscribe(() => cache.forget(/^\[\d+,"(graph|case)"/));

  const state = computed(() => {
    const { summary, workbench } = requests.state;
    if (!requests.gone.value || summary.state !== "running") return requests.state;
    const error = "the kernel went away before it ended.";
    return { workbench, summary: { ...summary, state: "broken" as const, error } };
  });

  return {
    isLive: true,
    get prefersSplit() {
      return model.get("_split");
    },
    state,
    isBusy: requests.isBusy,
    gone: requests.gone,
    place: () => ({
      stage: model.get("stage"),
      op: (model.get("op") ?? -2) + 1,
      view: model.get("view"),
    }),
    onMove(listener) {
      for (const trait of ["stage", "view", "op"])
        // Later, so that all the traits of one message have arrived.
        model.on(
          `change:${trait}`,
          () => isReporting || queueMicrotask(() => listener(trait === "op")),
        );
    },
    report({ stage, op, view }) {
      if (requests.gone.peek()) return;
      isReporting = true;
      model.set("stage", stage);
      model.set("op", op > 0 ? op - 1 : null);
      model.set("view", view);
      model.save_changes();
      isReporting = false;
    },
    askerFor:
      (run) =>
      (question, asking = {}) => {
        const key = JSON.stringify([run, ...question]);
        return cache.get(
          key,
          asking,
          async (shared) =>
            model.get("_preloaded")[key] ?? requests.ask(["ask", run, ...question], shared),
        );
      },
    change: (request, asking) => requests.change(request, asking),
  };
}
