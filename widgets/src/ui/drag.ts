/** Follow a drag with the main button. `move` hears how far it is from where it began. */
export function followDrag(
  down: PointerEvent,
  move: (across: number, below: number) => void,
  end?: () => void,
) {
  if (down.button !== 0) return;
  const [element, ended] = [down.currentTarget as HTMLElement, new AbortController()];
  const onMove = (at: PointerEvent) => move(at.clientX - down.clientX, at.clientY - down.clientY);
  function onEnd() {
    ended.abort();
    end?.();
  }
  element.setPointerCapture(down.pointerId);
  element.addEventListener("pointermove", onMove, ended);
  element.addEventListener("lostpointercapture", onEnd, ended);
}
