/** A view's own list, of which one row is chosen. It stands in place of the passes. */

import { createPortal, type ComponentChild } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Children } from "../../ui/controls.tsx";
import { scrollWithin } from "../../ui/focus.ts";
import { useWorkspace } from "../state/workspace.ts";

type Props = Children & { label: string; chosen: unknown; head: ComponentChild[] };

export function SideList({ label, chosen, head, children }: Props) {
  const { side, isSideTaken, editsPipeline } = useWorkspace().panes;
  const list = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => scrollWithin(list.current, "[aria-current=true]"), [chosen]);
  useLayoutEffect(() => {
    [isSideTaken.value, editsPipeline.value] = [true, false];
    return () => void (isSideTaken.value = false);
  }, []);
  const rows = (
    <div ref={list} class="irl-choices" role="group" aria-label={label} tabIndex={0}>
      {children}
    </div>
  );
  return side.value && createPortal([<div class="irl-side-head">{head}</div>, rows], side.value);
}
