import type { Signal } from "@preact/signals";
import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";

/** Keep a signal at an element's width. A cell that is off screen has none, and keeps the last. */
export function useWidth(element: RefObject<HTMLElement | null>, width: Signal<number>) {
  useLayoutEffect(() => {
    const measure = () => (width.value = element.current?.clientWidth || width.peek() || 800);
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    observer.observe(element.current!);
    measure();
    return () => observer.disconnect();
  }, []);
}
