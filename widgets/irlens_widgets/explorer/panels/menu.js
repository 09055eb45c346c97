/** A button that opens a menu under it. */

import { fill, h, iconButton } from "../../common/dom.js";

/** @import { Child } from "../../common/dom.js" */

/**
 * A click on an item closes the menu, unless the item has `data-stays`.
 * @param {string} label
 * @param {() => Child[]} items  asked for each time that it opens
 * @param {Parameters<typeof iconButton>[0]} [picture]  in place of the label
 */
export function menuButton(label, items, picture) {
  const menu = h("div", { class: "card menu", hidden: true });
  /** @param {boolean} open */
  function show(open) {
    if (open) fill(menu, ...items());
    menu.hidden = !open;
    button.ariaExpanded = String(open);
    if (!open || !menu.offsetParent) return;
    const frame = menu.offsetParent.getBoundingClientRect();
    const { bottom, right } = button.getBoundingClientRect();
    const room = frame.width - menu.offsetWidth - 8;
    menu.style.top = `${bottom - frame.top + 4}px`;
    menu.style.right = `${Math.max(6, Math.min(frame.right - right, room))}px`;
  }
  const onclick = () => show(!!menu.hidden);
  const button = picture
    ? iconButton(picture, label, onclick)
    : h("button", { "data-key": label, onclick }, label);
  const element = h("span", {}, button, menu);
  menu.addEventListener("click", ({ target }) => {
    if (!(target instanceof Element) || !target.closest("button:not([data-stays])")) return;
    show(false);
    if (menu.contains(document.activeElement)) button.focus();
  });
  element.addEventListener("focusout", ({ relatedTarget }) => {
    if (!(relatedTarget instanceof Node && element.contains(relatedTarget))) show(false);
  });
  return element;
}
