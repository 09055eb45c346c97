/** Keep the keyboard in a widget that the user is working in, and out of the notebook. */

const NOT_FOR_TEXT = "[type=range], [type=checkbox], [type=radio], [type=button], [type=file]";
/** With Ctrl, JupyterLab would use these to select, merge, fold, move or undo cells. */
const EDITING_KEY = /^([acvxyz]|backspace|delete|home|end|arrow\w+)$/i;

/** @param {EventTarget | null} target */
export const takesText = (target) =>
  target instanceof Element && target.matches(`textarea, input:not(${NOT_FOR_TEXT})`);

/**
 * Whether a key press is a chord such as Ctrl+S or Shift+Enter.
 * @param {KeyboardEvent} event
 */
export function isForNotebook({ key, ctrlKey, metaKey, altKey, shiftKey, target }) {
  if (ctrlKey || metaKey || altKey) {
    const isShortcut = shiftKey && /^[acvx]$/i.test(key); // Ctrl+Shift+C opens the palette
    return isShortcut || !EDITING_KEY.test(key);
  }
  // Running the cell again would throw away what is being typed.
  if (key === "Enter") return shiftKey && !takesText(target);
  return /^F\d+$/.test(key);
}

/**
 * Give `root` every key but the notebook's chords, from a click in it until Esc.
 * @param {HTMLElement} root
 */
export function keepKeys(root) {
  if (root.hasAttribute("data-keeps-keys")) return;
  root.toggleAttribute("data-keeps-keys");
  if (!root.hasAttribute("tabindex")) root.tabIndex = -1;
  root.addEventListener("keydown", (event) => {
    // JupyterLab looks for shortcuts from the target up to this attribute. That blocks Ctrl+S,
    // which is bound to the page, and not `D D`, which is bound to whatever has the focus.
    const isOurs = !isForNotebook(event);
    root.toggleAttribute("data-lm-suppress-shortcuts", isOurs);
    if (isOurs) event.stopPropagation();
    if (event.key === "Escape" && !event.defaultPrevented) leave(root, event.target);
  });
  holdFocus(root);
}

/** @type {(root: HTMLElement, from: EventTarget | null) => void} */
function leave(root, from) {
  const cell = root.closest(".jp-Cell");
  if (takesText(from)) root.focus({ preventScroll: true });
  else if (cell instanceof HTMLElement) cell.focus({ preventScroll: true });
}

/**
 * Take the focus after any click, and when the control that had it is removed, hidden or disabled.
 * @param {HTMLElement} root
 */
function holdFocus(root) {
  /** @type {Element | null} */
  let holder = null;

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
  new MutationObserver(check).observe(root, {
    subtree: true,
    childList: true,
    attributeFilter: ["disabled", "hidden"],
  });
  // A drag or a Shift+click does not move the focus, so JupyterLab gives it to the cell.
  root.addEventListener(
    "pointerup",
    ({ button }) => {
      if (button === 0 && !root.contains(document.activeElement))
        root.focus({ preventScroll: true });
    },
    { capture: true },
  );
}
