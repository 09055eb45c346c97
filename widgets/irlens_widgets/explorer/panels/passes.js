/** The pass list, with runs of unchanged passes folded. */

import { duration, fill, h, icon, plural, signed } from "../../common/dom.js";
import { rewriteNames } from "../workbench/patterns.js";

/** @import { Store } from "../store.js" */
/** @import { Failure, StageEntry } from "../types.js" */

const MARKS = {
  same: ["=", "same values", "good"],
  differs: ["≠", "differs", "error"],
  none: ["·", "not run", "muted"],
};

/** @param {StageEntry[]} entries */
function timeOf(entries) {
  const seconds = entries.reduce((sum, entry) => sum + (entry.seconds ?? 0), 0);
  return h("span", { class: "time" }, seconds > 0 && duration(seconds));
}

/** @param {Store} store */
export function passList(store) {
  const list = h("div", {
    class: "pass-list",
    role: "listbox",
    tabindex: 0,
    "aria-label": "Passes",
  });
  /** @type {Set<string>} the first stage of each run that the user unfolded */
  const unfolded = new Set();
  const patterns = rewriteNames(store);
  let revealed = "";
  let listed = false;
  /** @type {string[]} */
  let wasOpen = [];

  /** @param {string} id */
  function opener(id) {
    const open = store.opened.has(id);
    /** @param {Event} event */
    const onclick = (event) => (event.stopPropagation(), store.toggle(id));
    const title = open ? "Hide the steps inside (O)" : "Show the steps inside (O)";
    return h(
      "button",
      {
        class: "quiet opener",
        title,
        "aria-label": title,
        "aria-expanded": open,
        tabindex: -1,
        onclick,
      },
      icon(open ? "down" : "right"),
    );
  }

  /** @param {StageEntry} entry */
  function verifiedMark({ base }) {
    const { verified } = store.summary;
    const [sign, title, colour] = MARKS[verified?.[base] ?? "none"];
    return (
      verified &&
      h("span", { class: `verified ${colour}`, title, role: "img", "aria-label": title }, sign)
    );
  }

  /** @param {string} id  the stage that would follow the last */
  function xlaRow(id) {
    const title = "Follow the last stage through XLA's passes";
    return h(
      "div",
      { class: "pass idle", title, onclick: () => store.toggle(id) },
      h("span", { class: "index" }),
      h("span", { class: "name" }, "XLA"),
      opener(id),
    );
  }

  /** @param {string} final */
  function collectiveRows(final) {
    const { collectives } = store;
    const title = "What partitioning adds to move data between devices";
    const head = h(
      "div",
      { class: "pass idle", title, onclick: () => store.toggleCollectives() },
      h("span", { class: "index" }),
      h("span", { class: "name" }, "Collectives"),
      h(
        "button",
        { class: "quiet opener", "aria-label": title, "aria-expanded": !!collectives },
        icon(collectives ? "down" : "right"),
      ),
    );
    const rows = (collectives ?? []).map(({ kind, type, bytes, op, cause }) =>
      h(
        "div",
        {
          class: "pass inner collective",
          title: `${type} on each device`,
          onclick: () => store.jump(op, final),
        },
        h("span", { class: "name" }, kind),
        h("span", { class: "delta" }, plural(bytes, "byte")),
        h("span", { class: "muted" }, cause),
      ),
    );
    return [
      head,
      ...rows,
      collectives?.length === 0 && h("p", { class: "pass inner later wrapped" }, "none"),
    ];
  }

  /** @param {StageEntry} entry */
  function stageRow(entry) {
    const { id, name, ops, delta, changed, previous } = entry;
    // A failed pass has a row of its own, and the pass before it is not to blame.
    const { findings, failure } = store.summary;
    const worst = findings.find(
      ({ stage, severity, pass_name }) =>
        String(stage) === id && severity !== "note" && pass_name !== failure?.name,
    );
    const classes = ["pass", changed || !previous ? "" : "idle", id.includes(".") ? "inner" : ""];
    const change = delta ? signed(delta) : changed && delta === 0 ? "~" : "";
    const pattern = patterns.of(id);
    const title = `${pattern ? `${pattern}, ` : ""}${name}: ${plural(ops, "op")}${previous && !changed ? ", unchanged" : ""}`;
    return h(
      "div",
      {
        class: classes.join(" "),
        role: "option",
        "aria-selected": id === store.stage,
        "data-stage": id,
        title,
        onclick: () => store.go(id),
      },
      h("span", { class: "index" }, id.replace(/\d+\./, ".")),
      h("span", { class: "name" }, pattern ?? name),
      entry.opens && opener(id),
      worst && h("span", { class: worst.severity, title: worst.message }, icon(worst.severity)),
      h("span", { class: `delta ${Number(delta) > 0 ? "more" : "fewer"}` }, change),
      h("span", { class: "ops" }, ops.toLocaleString("en")),
      timeOf([entry]),
      verifiedMark(entry),
    );
  }

  /** @type {(failure: Failure, id: string) => HTMLElement} */
  function failureRow({ name, status, opens }, id) {
    const finding = store.summary.findings[0];
    return h(
      "div",
      {
        class: `pass failed ${id.includes(".") ? "inner" : ""}`,
        onclick: () => finding && store.showFinding(finding),
      },
      h("span", { class: "index" }, icon("error")),
      h("span", { class: "name" }, name),
      opens && opener(id),
      h("span", { class: "delta" }, status),
    );
  }

  /**
   * @param {StageEntry[]} stages
   * @param {string[]} pinned  stages that never fold
   * @returns {HTMLElement[]}
   */
  function rows(stages, pinned) {
    const folds = (/** @type {StageEntry} */ entry) =>
      !entry.changed && !!entry.previous && !pinned.includes(entry.id);
    /** @type {StageEntry[][]} */
    const groups = [];
    for (const entry of stages) {
      const last = groups.at(-1);
      if (last && folds(last[0]) && folds(entry)) last.push(entry);
      else groups.push([entry]);
    }
    return groups.flatMap((group) => {
      const [{ id }] = group;
      if (!folds(group[0])) return [stageRow(group[0]), ...inside(id)];
      const open = unfolded.has(id);
      const onclick = () => (unfolded.delete(id) || unfolded.add(id), update());
      const title = group.map((entry) => entry.name).join(", ");
      const properties = {
        class: `pass folded ${id.includes(".") ? "inner" : ""}`,
        "aria-expanded": open,
        title,
        onclick,
      };
      const head = h(
        "div",
        properties,
        h("span", { class: "index" }, icon(open ? "down" : "right")),
        `${group.length} unchanged`,
        timeOf(group),
        store.summary.verified && h("span", { class: "verified" }),
      );
      return [head, ...(open ? group.map(stageRow) : [])];
    });
  }

  /** @type {(id: string, count: number) => HTMLElement} */
  const moreRow = (id, count) =>
    h(
      "div",
      { class: "pass inner folded", onclick: () => store.open(id, 3 * count) },
      h("span", { class: "index" }, icon("plus")),
      "more rewrites",
    );

  /** @param {string} id */
  function inside(id) {
    const inner = store.opened.get(id);
    if (!inner) return [];
    return [
      ...(inner.note ? [h("p", { class: "pass inner later wrapped" }, inner.note)] : []),
      ...patterns.rows(id),
      ...rows(inner.stages, [store.stage]),
      ...(inner.more ? [moreRow(id, inner.stages.length)] : []),
      ...(inner.failure ? [failureRow(inner.failure, `${id}.`)] : []),
    ];
  }

  function update() {
    const { stages, failure, pending, landmarks, findings, state } = store.summary;
    const pinned = [
      store.stage,
      ...Object.values(landmarks),
      ...findings.map((finding) => finding.stage),
    ].map(String);
    const next = String(stages.length);
    const running = state === "running" && !failure && pending.length > 0;
    const later = pending.length - (running || (failure && failure.name !== "parse") ? 1 : 0);
    fill(
      list,
      ...rows(stages, pinned),
      failure && failureRow(failure, next),
      ...(store.summary.sharded && landmarks.final !== null ? collectiveRows(landmarks.final) : []),
      store.host.live && landmarks.final !== null && xlaRow(next),
      ...inside(next),
      running &&
        h(
          "div",
          { class: "pass" },
          h("span", { class: "index" }, h("span", { class: "spinner" })),
          pending[0],
        ),
      later > 0 &&
        h(
          "div",
          { class: "pass later", title: pending.join(", ") },
          h("span", { class: "index" }),
          `${later} ${running ? "to come" : "not run"}`,
        ),
    );
    const fresh = [...store.opened.keys()].find((id) => !wasOpen.includes(id));
    wasOpen = [...store.opened.keys()];
    const first = fresh && list.querySelector(`[data-stage^="${fresh}."]`);
    if (first instanceof HTMLElement)
      list.scrollTop = Math.max(list.scrollTop, first.offsetTop - 150);
    if (!listed && store.collectives && !store.opened.has(next)) list.scrollTop = list.scrollHeight;
    listed = !!store.collectives;
    const row = list.querySelector("[aria-selected=true]");
    if (row instanceof HTMLElement && revealed !== store.stage && list.clientHeight) {
      revealed = store.stage;
      const top = row.offsetTop;
      list.scrollTop = Math.max(Math.min(list.scrollTop, top - 30), top + 80 - list.clientHeight);
    }
  }

  store.watch(update);
  new ResizeObserver(update).observe(list);
  return list;
}
