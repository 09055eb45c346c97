/** What the inspector says about an argument of a function, a loop or another region. */

import { h, item } from "../../common/dom.js";
import { isLoop, positionOf, usersOf } from "../arguments.js";
import { clearButton, link, opLinks, section, short, valueLink } from "./sections.js";

/** @import { Child } from "../../common/dom.js" */
/** @import { Scene, Store } from "../store.js" */

/** @type {(store: Store, scene: Scene) => Child[]} */
export function aboutArgument(store, { code, op, argument }) {
  const [value] = argument;
  const { names, labels, types } = code.values;
  const [position, users] = [positionOf(code, value), usersOf(code, argument)];
  const holder = op in code.functions ? `@${code.functions[op]}` : short(item(code.names, op));
  const carried = isLoop(code, op);
  /** @param {number} user */
  const passedBy = (user) => {
    const passed = code.operands[user]?.[position];
    return passed !== undefined && valueLink(store, code, passed, `passed${user}`);
  };
  return [
    h(
      "div",
      { class: "heading" },
      h("h3", {}, [names[value], labels[value]].filter(Boolean).join(" ")),
      clearButton(store),
      h("code", { class: "signature" }, short(item(types, value))),
    ),
    section(
      carried ? "Carried by" : "Argument of",
      link(() => store.jump(op), holder, `position ${position}`, "holder"),
    ),
    carried && section("Starts as", passedBy(op)),
    carried && section("Next iteration", passedBy(code.parents.lastIndexOf(op))),
    section(
      "Users",
      ...opLinks(store, code, users),
      !users.length && h("p", { class: "muted" }, "Nothing uses it."),
    ),
  ];
}
