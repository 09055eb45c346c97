/** The inspector: all about the selected op or, with none selected, about the step. */

import { duration, fill, h, icon, item, messageOf, plural, signed } from "../../common/dom.js";
import { argumentsOf, isLoop, usersOf } from "../arguments.js";
import { inColour } from "../legend.js";
import { lineText } from "../lines/line.js";
import { history } from "../lineage.js";
import { isDerivative, phaseOf } from "../scene.js";
import { makerSection } from "../workbench/patterns.js";
import { activitySection, idleSection } from "./activity.js";
import { aboutArgument } from "./argument.js";
import { launchTable, shardingPicture } from "./placement.js";
import { ruleSection } from "./rule.js";
import { clearButton, firstRows, link, opLinks, section, short, valueLink } from "./sections.js";
import { showLine } from "./source_line.js";

/** @import { Child } from "../../common/dom.js" */
/** @import { At } from "../lineage.js" */
/** @import { Scene, Store } from "../store.js" */
/** @import { Code } from "../types.js" */

/** @type {(store: Store, scene: Scene) => Child} */
const adjointSection = (store, { code, adjoints }) =>
  section(
    store.summary.mode === "forward" ? "Tangent ops" : "Adjoint ops",
    ...opLinks(store, code, [...adjoints]),
  );

/** @type {(store: Store, code: Code, op: number) => Child[]} */
function placement(store, code, op) {
  const { values, shardings } = code;
  const [callee, launch] = [code.callees[op], code.launches[op]];
  const held = argumentsOf(code, op).map(([value]) => value);
  const sharded = (op in code.functions ? held : code.results[op]).flatMap((value) => {
    const sharding = shardings && item(shardings, value);
    return sharding ? [{ name: values.labels[value] ?? values.names[value], sharding }] : [];
  });
  const pictures = firstRows(sharded, ({ name, sharding }) =>
    h(
      "div",
      {},
      h("div", { class: "tally" }, h("code", {}, name), sharding[2]),
      shardingPicture(sharding),
    ),
  );
  return [
    launch && section("Launch", ...launchTable(launch)),
    callee > 0 &&
      section(
        item(code.names, op).startsWith("enzymexla.") ? "Kernel" : "Function",
        link(() => store.jump(callee), `@${code.functions[callee]}`, "go to its body", "callee"),
      ),
    section("Sharding", ...pictures),
    section(
      isLoop(code, op) ? "Carried values" : "Arguments",
      ...firstRows(
        held.filter((value) => values.names[value]),
        (value) => valueLink(store, code, value, `argument${value}`),
      ),
    ),
  ];
}

/** Whether the stack is unfolded, which stays as it is from one op to the next. */
let stackIsOpen = false;

/** @type {(code: Code, op: number) => Child} */
function callStack({ stacks }, op) {
  const frames = item(stacks.of, op).map((frame) => stacks.frames[frame]);
  if (frames.length < 2) return null;
  const rows = frames.map(([label, path, text, inLibrary]) =>
    h(
      "li",
      { class: inLibrary ? "muted" : "", title: path },
      h(inLibrary ? "span" : "b", {}, label),
      text && h("code", {}, text),
    ),
  );
  const details = h(
    "details",
    { class: "stack", open: stackIsOpen },
    h("summary", { "data-key": "stack" }, `Call stack, ${plural(frames.length, "frame")}`),
    h("ol", {}, ...rows),
  );
  details.addEventListener("toggle", () => (stackIsOpen = details.hasAttribute("open")));
  return details;
}

/** @type {(store: Store, scene: Scene) => Child[]} */
function aboutOp(store, scene) {
  const { code, op, entry } = scene;
  const { values, roles } = code;
  const types = (/** @type {number[]} */ list) =>
    list.map((value) => short(item(values.types, value))).join(", ");
  const phase = phaseOf(code, op);
  const source = item(code.sources, op);
  const operands = firstRows(code.operands[op], (value, position) =>
    valueLink(store, code, value, `operand${position}`),
  );
  const results = code.results[op];
  const primal = roles && isDerivative(phase) ? roles.primals[op] : -1;
  const before = store.summary.landmarks.before;
  const home =
    roles && before && store.entry(before).base === roles.before ? before : roles?.before;
  const findings = store.findingsIn(entry).filter((finding) => finding.at === op);
  const marks = scene.marked
    .flatMap((one) => [item(one.marks, op)].filter((mark) => mark !== null))
    .filter(([label]) => !findings.some(({ severity }) => severity === label));
  return [
    h(
      "div",
      { class: "heading" },
      h("h3", {}, item(code.names, op)),
      ...marks.map((mark) => inColour(mark, "chip", mark[3] ? `${mark[0]}: ${mark[3]}` : mark[0])),
      ...findings.map(({ severity, kind }) =>
        h("span", { class: `chip ${severity}` }, icon(severity), kind),
      ),
      clearButton(store),
      (operands.length > 0 || results.length > 0) &&
        h(
          "code",
          { class: "signature" },
          `(${types(code.operands[op])}) → ${types(code.results[op]) || "()"}`,
        ),
    ),
    store.anchor?.argument !== undefined &&
      h("p", { class: "notice" }, "The arguments differ here, so the selected one is not known."),
    section(
      "Source",
      source
        ? h(
            "div",
            { class: "source", title: source[1] },
            h("b", {}, source[0]),
            source[2] && h("code", {}, source[2]),
          )
        : h("p", { class: "muted" }, "This op has no source location."),
      callStack(code, op),
    ),
    activitySection(store, scene),
    ruleSection(store, scene),
    ...placement(store, code, op),
    section("Operands", ...operands),
    section(
      "Returned as",
      ...firstRows(
        results.filter((value) => values.labels[value]),
        (value) => h("div", { class: "tally" }, h("code", {}, values.labels[value])),
      ),
    ),
    section("Users", ...opLinks(store, code, usersOf(code, results))),
    primal > 0 &&
      section(
        "Differentiates",
        link(() => store.jump(primal, home), "primal op", "before AD", "primal"),
      ),
    adjointSection(store, scene),
    makerSection(store, scene),
    section("Text", h("div", { class: "snippet" }, lineText(scene, code.starts[op]))),
  ];
}

/** @type {(store: Store, scene: Scene) => Child[]} */
function aboutStep(store, scene) {
  const { id, name, ops, seconds, passes, kinds, changed, previous } = scene.entry;
  const time = !!seconds && duration(seconds);
  const facts = [`stage ${id}`, plural(ops, "op"), previous && !changed && "unchanged", time];
  const compared = scene.entry.delta !== null;
  return [
    h(
      "div",
      { class: "heading" },
      h("h3", {}, name),
      store.anchor && clearButton(store),
      h("span", { class: "signature" }, facts.filter(Boolean).join(" · ")),
    ),
    store.anchor
      ? h("p", { class: "notice" }, "What is selected is not in this stage.")
      : h("p", { class: "muted" }, "Click an op to inspect it."),
    adjointSection(store, scene),
    idleSection(store, scene),
    section(
      compared ? "Change in ops" : "Commonest ops",
      ...firstRows(compared || !previous ? kinds : [], ([kind, count]) =>
        h(
          "div",
          { class: "tally" },
          h("code", {}, short(kind)),
          h(
            "span",
            { class: !compared ? "" : count > 0 ? "more" : "fewer" },
            compared ? signed(count) : String(count),
          ),
        ),
      ),
    ),
    section(
      "Pipeline",
      passes && h("div", { class: "snippet" }, passes.replaceAll(",", ",\u200b")),
    ),
  ];
}

/**
 * @param {Store} store
 * @param {At} at
 */
async function historyOf(store, at) {
  const { stages } = store.summary;
  const [outer, inner] = at.stage.split(".");
  const last = (
    inner === undefined ? stages : (store.opened.get(outer)?.stages ?? [store.entry(at.stage)])
  ).at(-1);
  const name = item((await store.host.ask(["code", at.stage])).names, at.op);
  const events = await history(store, at, name, last?.id ?? at.stage);
  return events.map(({ stage, op, what }) => {
    const go = () => (op < 0 ? store.go(stage) : store.jump(op, stage));
    const row = link(go, `${stage} ${store.entry(stage).name}`, short(what), `event${stage}`);
    row.ariaCurrent = String(stage === store.scene?.entry.base);
    return row;
  });
}

/** @param {Store} store */
export function inspector(store) {
  const element = h("aside", { class: "inspector", "aria-label": "Inspector" });
  /** @type {Scene | null} */
  let shown = null;
  store.watch(async () => {
    const { scene, anchor } = store;
    if (!scene || scene === shown) return;
    shown = scene;
    if (store.sourceLine) return showLine(element, store, scene, store.sourceLine);
    if (scene.argument.length)
      return fill(element, ...aboutArgument(store, scene), activitySection(store, scene));
    const at = scene.op > 0 ? { stage: scene.entry.base, op: scene.op } : anchor;
    const events = h(
      "div",
      { class: "history" },
      h("p", { class: "muted" }, "Following it through the passes…"),
    );
    const parts = scene.op > 0 ? aboutOp(store, scene) : aboutStep(store, scene);
    parts.splice(scene.op > 0 ? -1 : 2, 0, at && section("History", events));
    fill(element, ...parts);
    if (!at) return;
    try {
      fill(events, ...(await historyOf(store, at)));
    } catch (error) {
      fill(events, h("p", { class: "error" }, messageOf(error)));
    }
  });
  return element;
}
