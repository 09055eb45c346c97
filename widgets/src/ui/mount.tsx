import { render, type ComponentChild } from "preact";
import { keepKeys } from "./focus.ts";
import "./controls.css";

/** Draw a widget in a root of its own, which keeps its keys. Gives what removes it again. */
export function mount(
  parent: Element,
  label: string,
  content: (root: HTMLElement) => ComponentChild,
) {
  const root = parent.appendChild(document.createElement("div"));
  Object.assign(root, { className: "irlens", tabIndex: 0, role: "group", ariaLabel: label });
  render(content(root), root);
  keepKeys(root);
  return () => {
    render(null, root);
    root.remove();
  };
}
