/** The passes and patterns that a search in the pipeline finds, to switch off or to add. */

import { h, icon } from "../../common/dom.js";

/** @import { Child } from "../../common/dom.js" */
/** @import { Choices, Pipeline } from "./types.js" */

/**
 * With no query, and unless all patterns are wanted, only what has been switched off.
 * @param {string} query  words that a name must all hold
 * @param {boolean} listsPatterns
 * @param {Pipeline} pipeline
 * @param {Choices | null} choices
 * @param {{add: (passes: string) => void, switchName: (name: string, isOn: boolean) => void,
 *   after: string}} to  `after` names the step that a new one would follow
 * @returns {Child[]}
 */
export function matching(query, listsPatterns, { steps, leftOut }, choices, to) {
  const words = query.toLowerCase().split(/\s+/);
  const matches = (/** @type {string} */ name) => words.every((word) => name.includes(word));

  /** @param {string} name */
  function switchRow(name) {
    const box = h("input", {
      type: "checkbox",
      checked: !leftOut.includes(name),
      "data-key": `name-${name.replace(/\W/g, "-")}`,
      onchange: ({ target }) => to.switchName(name, target.checked),
    });
    const classes = `pass step ${box.checked ? "" : "off"}`;
    return h("label", { class: classes, title: name }, box, h("span", { class: "name" }, name));
  }
  /** @param {string} name */
  const addRow = (name) =>
    h(
      "button",
      { class: "pass step addition", title: `Add ${name}`, onclick: () => to.add(name) },
      icon("plus"),
      h("span", { class: "name" }, name),
    );
  /** @type {(title: string, rows: HTMLElement[]) => Child[]} */
  const group = (title, rows) => (rows.length ? [h("h4", {}, title), ...rows] : []);

  if (!query && !listsPatterns)
    return leftOut.length
      ? [...group("Left out everywhere", leftOut.map(switchRow)), h("hr", {})]
      : [];
  const own = [...new Set(steps.flatMap((step) => step.patterns))].sort();
  const found = own.filter(matches);
  const [passes, patterns] = [choices?.passes, choices?.patterns].map((all) =>
    query && all ? all.filter(matches) : [],
  );
  // Any pass of the compiler can be typed in full, with its options.
  const isUnknown = !passes.length && !patterns.length && !found.length;
  const isSpelledOut =
    /[{(]/.test(query) || (/^\S+$/.test(query) && (isUnknown || query.includes("-")));
  if (isSpelledOut && !passes.includes(query)) passes.push(query);
  return [
    ...group(`Add a pass after ${to.after}`, passes.map(addRow)),
    ...group(`Patterns in use: ${found.length} of ${own.length}`, found.map(switchRow)),
    ...group(`Add a pattern after ${to.after}`, patterns.map(addRow)),
    isUnknown && !isSpelledOut && h("p", { class: "muted" }, "No name holds these words."),
  ];
}
