/** Build elements. Strings only ever become text, never markup. */

/** @import { Pooled, Severity } from "../explorer/types.js" */
/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | null | ((event: any) => unknown)>} properties
 *   attributes, and listeners such as `onclick`; each class gets the prefix `irl-`
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, properties, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (name === "class") element.className = String(value).replace(/\S+/g, "irl-$&");
    else if (name.startsWith("aria-") && value !== null) element.setAttribute(name, String(value));
    else if (value !== false && value !== null)
      element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...present(children));
  return element;
}

/** @param {Child[]} children */
const present = (children) => /** @type {(Node | string)[]} */ (children.filter(Boolean));

/**
 * Replace an element's children. If one had the focus, the new one with its `data-key` gets it.
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  const focused = document.activeElement;
  const inside = focused !== element && element.contains(focused);
  element.replaceChildren(...present(children));
  if (!inside || !(focused instanceof HTMLElement)) return;
  const twin = focused.dataset.key && element.querySelector(`[data-key="${focused.dataset.key}"]`);
  const heir = focused.isConnected
    ? focused
    : twin && !twin.matches(":disabled")
      ? twin
      : element.closest("[tabindex]");
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}

const ICONS = {
  error: "M8 1.8a6.2 6.2 0 1 0 0 12.4A6.2 6.2 0 0 0 8 1.8zM5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4",
  warning: "M8 2 1.6 13.5h12.8zM8 6.5v3.2M8 11.6v.1",
  note: "M8 1.8a6.2 6.2 0 1 0 0 12.4A6.2 6.2 0 0 0 8 1.8zM8 7.4v3.6M8 5v.1",
  check: "M3 8.5l3.3 3.3L13 4.8",
  left: "M10 3.5 5.5 8l4.5 4.5",
  right: "M6 3.5 10.5 8 6 12.5",
  up: "M3.5 10 8 5.5l4.5 4.5",
  down: "M3.5 6 8 10.5 12.5 6",
  play: "M5 3v10l8-5z",
  pause: "M5.5 3v10M10.5 3v10",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  expand: "M9.5 2.5h4v4M13.5 2.5 9 7M6.5 13.5h-4v-4M2.5 13.5 7 9",
  save: "M8 2.5v8M4.7 7.3 8 10.5l3.3-3.2M3 13.5h10",
  layers: "M8 2 2 5.2l6 3.2 6-3.2zM2 8.2l6 3.2 6-3.2M2 11.2l6 3.2 6-3.2",
  close: "M4 4l8 8M12 4l-8 8",
  sliders: "M2.5 5h11M2.5 11h11M6 3v4M10 9v4",
  keys: "M1.5 4h13v8h-13zM4.5 6.7h.1M7 6.7h.1M9.5 6.7h.1M12 6.7h.1M5.5 9.5h5",
};

/** @param {keyof typeof ICONS | Severity} name */
export function icon(name) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("class", "irl-icon");
  svg.setAttribute("aria-hidden", "true");
  svg
    .appendChild(document.createElementNS(svg.namespaceURI, "path"))
    .setAttribute("d", ICONS[name]);
  return svg;
}

/**
 * @param {keyof typeof ICONS} name
 * @param {string} title
 * @param {() => unknown} onclick
 */
export const iconButton = (name, title, onclick) =>
  h(
    "button",
    { class: "quiet", title, "aria-label": title, "data-key": name, onclick },
    icon(name),
  );

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @type {(name: string, content: BlobPart) => void} */
export function download(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  // VS Code saves a file only if the click reaches the document's body.
  const link = document.body.appendChild(h("a", { href, download: name }));
  link.click();
  link.remove();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** @param {{name: string, base64: string}} file  as the kernel sends one */
export const downloadFile = ({ name, base64 }) =>
  download(
    name,
    Uint8Array.from(atob(base64), (c) => c.charCodeAt(0)),
  );

/**
 * @template T
 * @param {Pooled<T>} list
 * @param {number} index
 */
export const item = (list, index) => list.pool[list.at[index]];

/** @type {(count: number, noun: string) => string} */
export const plural = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} change */
export const signed = (change) => (change < 0 ? "−" : "+") + Math.abs(change).toLocaleString("en");

/** @param {number} seconds */
export const duration = (seconds) =>
  seconds < 1
    ? `${Math.max(1, Math.round(seconds * 1000))}\u00a0ms`
    : `${seconds.toFixed(1)}\u00a0s`;
