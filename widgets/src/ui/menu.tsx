/** A button that opens a menu under it. */

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Children } from "./controls.tsx";
import { Icon, type IconName } from "./icon.tsx";

/** The button shows an icon, else its `face`, else its label. */
type Props = Children & { label: string; icon?: IconName; face?: ComponentChildren; look?: string };

/** A click on an item closes it, unless the item has `data-stays`. */
export function Menu({ label, icon, face = label, look = "", children }: Props) {
  const [isOpen, setOpen] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  const card = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    const [menu, frame] = [card.current, card.current?.offsetParent?.getBoundingClientRect()];
    if (!menu || !frame || !button.current) return;
    const { bottom, left } = button.current.getBoundingClientRect();
    const furthest = frame.width - menu.offsetWidth - 8;
    menu.style.top = `${bottom - frame.top + 4}px`;
    menu.style.left = `${Math.max(6, Math.min(left - frame.left, furthest))}px`;
    menu.style.maxHeight = `${frame.bottom - bottom - 12}px`;
  });

  function close() {
    if (card.current?.contains(document.activeElement))
      button.current?.focus({ preventScroll: true });
    setOpen(false);
  }

  function onKeyDown(event: KeyboardEvent) {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!card.current || (!by && event.key !== "Escape")) return;
    event.preventDefault();
    if (!by) return close();
    const items = [...card.current.querySelectorAll<HTMLElement>(":is(button, input):enabled")];
    const here = items.indexOf(document.activeElement as HTMLElement);
    items.at((Math.max(here, by < 0 ? 0 : -1) + by) % items.length)?.focus();
  }

  return (
    <span
      class="irl-contents"
      onKeyDown={onKeyDown}
      onFocusOut={({ currentTarget, relatedTarget }) =>
        currentTarget.contains(relatedTarget as Node | null) || setOpen(false)
      }
    >
      <button
        ref={button}
        class={icon ? "irl-quiet" : `irl-opens ${look}`}
        title={label}
        aria-label={icon && label}
        aria-expanded={isOpen}
        onClick={({ currentTarget }) => {
          currentTarget.focus({ preventScroll: true }); // Safari leaves that out.
          setOpen(!isOpen);
        }}
      >
        {!icon && face}
        <Icon name={icon ?? "down"} />
      </button>
      {isOpen && (
        <div
          ref={card}
          class="irl-card irl-menu"
          tabIndex={-1}
          onClick={({ target }) =>
            (target as Element).closest("button:not([data-stays])") && close()
          }
        >
          {children}
        </div>
      )}
    </span>
  );
}

/** The key of a menu's item. */
export const Hint = ({ children }: Children) => <kbd aria-hidden="true">{children}</kbd>;
