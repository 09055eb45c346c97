/** Keep the keyboard in a widget that the user is working in, and out of the notebook. */

const NOT_FOR_TEXT = "[type=range], [type=checkbox], [type=radio], [type=button], [type=file]";

export const takesText = (target: EventTarget | null) =>
  target instanceof Element &&
  target.matches(`textarea, [contenteditable=true], input:not(${NOT_FOR_TEXT})`);

/** Only keys that change no cell: save, the sidebar, the palette, other tabs, and running it. */
export function isForNotebook({
  key,
  code,
  ctrlKey,
  metaKey,
  altKey,
  shiftKey,
  target,
}: KeyboardEvent) {
  const isChord = ctrlKey || metaKey;
  if (altKey) return false;
  // Running the cell again would throw away what is being typed.
  if (key === "Enter") return shiftKey && !isChord && !takesText(target);
  if (!isChord) return /^F\d+$/.test(key);
  return shiftKey ? /^c$/i.test(key) || code.startsWith("Bracket") : /^[sb]$/i.test(key);
}

/** Give `root` every key but the notebook's, from a click in it until Esc. */
export function keepKeys(root: HTMLElement) {
  root.addEventListener("keydown", (event) => {
    // JupyterLab looks for shortcuts from the target up to this attribute. That blocks Ctrl+S,
    // which is bound to the page, and not `D D`, which is bound to whatever has the focus.
    const isOurs = !isForNotebook(event);
    root.toggleAttribute("data-lm-suppress-shortcuts", isOurs);
    if (isOurs) event.stopPropagation();
    if ((event.ctrlKey || event.metaKey) && /^[zy]$/i.test(event.key)) keepUndo(root, event);
    if (event.key !== "Escape" || event.defaultPrevented) return;
    const next = takesText(event.target) ? root : root.closest<HTMLElement>(".jp-Cell");
    next?.focus({ preventScroll: true });
  });
  holdFocus(root);
}

/** The browser has one undo history for the page, so its last step may be a cell's. */
function keepUndo(root: HTMLElement, key: KeyboardEvent) {
  if (!takesText(key.target)) return key.preventDefault();
  function refuse(event: InputEvent) {
    if (root.contains(event.target as Node)) return;
    event.preventDefault();
    event.stopPropagation();
  }
  addEventListener("beforeinput", refuse, { capture: true, signal: AbortSignal.timeout(0) });
}

/** Take the focus after any click, and when the control that had it is removed, hidden or disabled. */
function holdFocus(root: HTMLElement) {
  let holder: Element | null = null;

  function check() {
    if (!holder) return;
    const focused = document.activeElement;
    const isUsable = holder.checkVisibility() && !holder.matches(":disabled");
    if (isUsable && focused === holder) return;
    const isDropped = !isUsable && (focused === holder || focused === document.body);
    holder = null;
    if (isDropped) root.focus({ preventScroll: true });
  }

  root.addEventListener("focusin", () => (holder = document.activeElement));
  root.addEventListener("focusout", () => setTimeout(check));
  const changes = { subtree: true, childList: true, attributeFilter: ["disabled", "hidden"] };
  new MutationObserver(check).observe(root, changes);
  // A drag or a Shift+click does not move the focus, so JupyterLab gives it to the cell.
  const take = ({ button }: PointerEvent) => {
    if (button === 0 && !root.contains(document.activeElement)) root.focus({ preventScroll: true });
  };
  root.addEventListener("pointerup", take, { capture: true });
}

/** Scroll a list to one of its rows. `scrollIntoView` would scroll the notebook too. */
export function scrollWithin(list: Element | null, selector: string, margin = 30) {
  const row = list?.querySelector(selector)?.getBoundingClientRect();
  if (!list || !row) return;
  const { top, bottom } = list.getBoundingClientRect();
  list.scrollTop += Math.min(row.top - margin - top, Math.max(0, row.bottom + margin - bottom));
}
