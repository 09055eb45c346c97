/** The top bar: what is traced, the jumps to the main stages, and how the run went. */

import { fill, h, icon, plural } from "../../common/dom.js";

/** @import { Store } from "../store.js" */
/** @import { Landmark, Severity } from "../types.js" */

/** @type {[Landmark, label: string, key: string][]} */
const JUMPS = [
  ["input", "Input", "Home"],
  ["before", "Before AD", "B"],
  ["after", "After AD", "A"],
  ["final", "Final", "End"],
];

/** @param {Store} store */
function verdict({ summary, host }) {
  if (summary.state === "running") {
    const stop =
      summary.pending.length > 0 &&
      !summary.failure &&
      h("button", { "data-key": "stop", onclick: host.stop }, "Stop");
    return [
      h("span", { class: "chip" }, h("span", { class: "spinner" }), stop ? "Running" : "Checking"),
      stop,
    ];
  }
  if (summary.state === "broken")
    return [h("span", { class: "chip error" }, icon("error"), "Not checked")];
  const chips = /** @type {Severity[]} */ (["error", "warning", "note"]).flatMap((severity) => {
    const count = summary.findings.filter((finding) => finding.severity === severity).length;
    return count
      ? [h("span", { class: `chip ${severity}` }, icon(severity), plural(count, severity))]
      : [];
  });
  return chips.length
    ? chips.slice(0, 2)
    : [
        h(
          "span",
          { class: "chip good" },
          icon("check"),
          summary.verified ? "Verified" : "Compiles",
        ),
      ];
}

/**
 * @param {Store} store
 * @param {HTMLElement[]} menus
 * @param {HTMLElement[]} actions
 */
export function header(store, menus, ...actions) {
  const live = h("div", { class: "contents" });
  store.watch(() => {
    const { title, mode, pipeline, stages, pending, landmarks, state, task } = store.summary;
    const total = stages.length - 1 + pending.length;
    const steps = `${pending.length ? `${stages.length - 1} of ` : ""}${plural(total, "step")}`;
    const jumps = JUMPS.map(([mark, label, key]) => {
      const id = landmarks[mark];
      const title = id === null ? "This run has no such stage" : `Stage ${id} (${key})`;
      return h(
        "button",
        {
          title,
          disabled: id === null,
          "aria-pressed": id === store.stage,
          "data-key": mark,
          onclick: () => id && store.go(id),
        },
        label,
      );
    });
    fill(
      live,
      h(
        "div",
        { class: "title" },
        h("b", { title }, title),
        h(
          "span",
          { class: "muted" },
          [
            mode && `${mode} mode`,
            steps,
            `${stages.filter((entry) => entry.changed).length} changed`,
          ]
            .filter(Boolean)
            .join(" · "),
        ),
        pipeline && h("span", { class: "muted pipeline", title: pipeline }, pipeline),
      ),
      h("span", { class: "segments" }, ...jumps),
      h("span", { class: "verdict", role: "status" }, ...verdict(store)),
      h(
        "button",
        {
          title: "Run the stages and compare their values",
          hidden: !store.host.live,
          disabled: state !== "done" || !!task?.activity,
          "data-key": "verify",
          onclick: () => store.host.start("verify"),
        },
        "Verify",
      ),
      h(
        "button",
        {
          title: "Remove each fault by the smallest change, and verify the result",
          hidden: !store.host.live,
          disabled: state !== "done" || !!task?.activity,
          "data-key": "repair",
          onclick: () => store.repair(),
        },
        "Repair",
      ),
    );
  });
  return h(
    "header",
    { class: "header" },
    live,
    ...menus,
    h("span", { class: "buttons" }, ...actions),
  );
}
