/** What the inspector says of activity: the path through the selection, or why it has none. */

import { fill, h, item, messageOf } from "../../common/dom.js";
import { firstRows, link, opLinks, short, valueLink } from "./sections.js";

/** @import { Child } from "../../common/dom.js" */
/** @import { Scene, Store } from "../store.js" */
/** @import { Activity, Code } from "../types.js" */

/** Of a long path, so many steps are shown at each end and on each side of the selection. */
const NEAR = 3;

/** @type {(code: Code, value: number) => string} */
const nameOf = ({ values }, value) => values.labels[value] ?? values.names[value];

/** @type {(paths: Activity, link: number) => number[]} */
function pathThrough({ links }, link) {
  const path = [];
  for (let at = link; at >= 0; at = links[at][1]) path.push(at);
  path.reverse();
  for (let at = links[link][2]; at >= 0; at = links[at][2]) path.push(at);
  return path;
}

/** @type {(store: Store, code: Code, paths: Activity, here: number) => Child[]} */
function aboutPath(store, code, paths, here) {
  const path = pathThrough(paths, here);
  const centres = [0, path.indexOf(here), path.length - 1];
  /** @param {number} step */
  function row(step) {
    const [value] = paths.links[path[step]];
    const op = code.values.ops[value];
    const isResult = code.results[op].includes(value);
    const name = short(item(code.names, op));
    const what = isResult
      ? [name, item(code.sources, op)?.[0]].filter(Boolean).join(" · ")
      : (code.values.labels[value] ??
        `into ${op in code.functions ? `@${code.functions[op]}` : name}`);
    const go = () => store.jumpToValue(value);
    const element = link(go, code.values.names[value] || "unnamed", what, `path${value}`);
    element.ariaCurrent = String(path[step] === here);
    return element;
  }
  const rows = [];
  /** @type {number[]} */
  let skipped = [];
  for (const step of path.keys()) {
    if (centres.every((centre) => Math.abs(step - centre) >= NEAR)) {
      skipped.push(step);
      continue;
    }
    rows.push(...firstRows(skipped, row, 0, skipped.length > 1 ? 0 : 1), row(step));
    skipped = [];
  }
  return [
    h("p", {}, "active, through ", h("code", {}, nameOf(code, paths.links[path[0]][0]))),
    h("div", { class: "path" }, ...rows),
    h("p", { class: "muted" }, `returned as result ${paths.results[path[path.length - 1]]}`),
  ];
}

/** @type {(store: Store, scene: Scene, paths: Activity) => Child[]} */
function aboutSelection(store, { code, op, argument }, paths) {
  const values = argument.length ? argument : code.results[op];
  const linked = values.find((value) => value in paths.linkOf);
  if (linked !== undefined) return aboutPath(store, code, paths, paths.linkOf[linked]);
  if (argument.length) {
    const isIdle = paths.idle.includes(argument[0]);
    return isIdle ? [h("p", {}, "It reaches no result, so its derivative is zero.")] : [];
  }
  const [reason, isActive] = [item(paths.reasons, op), item(paths.active, op)];
  if (!reason || !(isActive || values.length)) return [];
  const [text, blocker] = reason;
  return [
    h("p", {}, isActive ? `active, ${text}` : `inactive: ${text}`),
    ...opLinks(store, code, blocker > 0 && blocker !== op ? [blocker] : []),
  ];
}

/**
 * A section that stays hidden until there is something to say.
 * @param {Store} store
 * @param {Scene} scene
 * @param {string} title
 * @param {(paths: Activity) => Child[]} body
 */
function lateSection(store, { entry }, title, body) {
  if (!store.goesToAd(entry)) return null;
  const element = h("section", { hidden: true, "aria-label": title });
  const show = (/** @type {Child[]} */ children) => {
    fill(element, h("h4", {}, title), ...children);
    element.hidden = !children.length;
  };
  store.host.ask(["activity", entry.base]).then(
    ({ paths }) => paths && show(body(paths)),
    (error) => show([h("p", { class: "muted" }, `Activity is not known. ${messageOf(error)}`)]),
  );
  return element;
}

/** @type {(store: Store, scene: Scene) => Child} */
export const activitySection = (store, scene) =>
  lateSection(store, scene, "Activity", (paths) => aboutSelection(store, scene, paths));

/** @type {(store: Store, scene: Scene) => Child} the arguments that reach no result */
export const idleSection = (store, scene) =>
  lateSection(store, scene, "Zero derivative", ({ idle }) =>
    firstRows(idle, (value) => valueLink(store, scene.code, value, `idle${value}`)),
  );
