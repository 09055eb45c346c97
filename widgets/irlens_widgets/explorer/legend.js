/** Draw any overlay's marks, and the legend whose buttons turn overlays on and off. */

import { h } from "../common/dom.js";

/** @import { Child } from "../common/dom.js" */
/** @import { Scene, Store } from "./store.js" */
/** @import { Mark } from "./types.js" */

/** @type {(mark: Mark, kind: string, ...children: Child[]) => HTMLElement} */
export function inColour([label, , colour], kind, ...children) {
  const element = h("span", { class: kind, title: label }, ...children);
  element.style.color = `var(--irl-${colour})`;
  return element;
}

/**
 * A button for each overlay that is off or has marks here.
 * @param {Store} store
 * @param {Scene} scene
 * @param {boolean} isFixed  for a picture that was drawn ahead, with the usual overlays
 */
export function legend(store, scene, isFixed = false) {
  return store.summary.overlays.map((overlay) => {
    const { name, about, depends_on, is_on } = overlay;
    const pool = scene.marked.find((one) => one.overlay.name === name)?.marks.pool ?? [];
    const kinds = new Map(pool.flatMap((mark) => (mark ? [[`${mark[1]} ${mark[0]}`, mark]] : [])));
    const [isOn, title] = [store.isOn(overlay), name[0].toUpperCase() + name.slice(1)];
    if (isOn && is_on && !kinds.size) return null;
    if ((depends_on === "values" && !store.host.live) || (isFixed && !is_on)) return null;
    const entries = [...kinds].flatMap(([words, mark]) => mark[1] && inColour(mark, "", words));
    const properties = {
      class: "legend",
      title: about,
      "aria-label": title,
      "aria-pressed": isOn || isFixed,
      "data-key": `overlay-${name}`,
      disabled: isFixed,
      onclick: () => store.toggleOverlay(overlay),
    };
    return h("button", properties, ...(entries.some(Boolean) ? entries : [title]));
  });
}
