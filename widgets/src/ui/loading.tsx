/** What takes a while to arrive: its progress, Cancel, and then the value or why there is none. */

import { useLayoutEffect, useMemo, useReducer, useRef } from "preact/hooks";
import type { Asking } from "../kernel/requests.ts";
import { Spinner } from "./icon.tsx";
import { Final, messageOf } from "./words.ts";

export type Loaded<Value> = {
  value?: Value;
  /** The last value that arrived, even for other inputs. It spares a flicker. */
  latest?: Value;
  error?: string;
  isPending: boolean;
  isCancelled?: boolean;
  isFinal?: boolean;
  activity?: string;
  cancel: () => void;
  retry: (nothing: void) => void;
};

/** A count, and what raises it and so draws the component again. */
export const useRedraw = () => useReducer<number, void>((count) => count + 1, 0);

/** Loads again when `inputs` change, and withdraws what is no longer wanted. */
export function useLoaded<Value>(
  load: ((asking: Required<Asking>) => Promise<Value>) | false | null | undefined,
  inputs: unknown[],
): Loaded<Value> {
  const [tries, retry] = useRedraw();
  const [, redraw] = useRedraw();
  const latest = useRef<Value | undefined>(undefined);
  const { stop, state } = useMemo(() => {
    const stop = new AbortController();
    const state: Loaded<Value> = { isPending: !!load, cancel: () => stop.abort(), retry };
    return { stop, state };
  }, [...inputs, !load, tries]);

  useLayoutEffect(() => {
    if (!load) return;
    let isWanted = true;
    function update(news: Partial<Loaded<Value>>) {
      if (!isWanted) return;
      Object.assign(state, news);
      if ("value" in news) latest.current = news.value;
      redraw();
    }
    load({ signal: stop.signal, tell: (activity) => update({ activity }) }).then(
      (value) => update({ value, isPending: false }),
      (error) => {
        const isCancelled = stop.signal.aborted;
        update({
          error: isCancelled ? "Cancelled." : messageOf(error),
          isCancelled,
          isFinal: error instanceof Final,
          isPending: false,
        });
      },
    );
    return () => {
      isWanted = false;
      stop.abort();
    };
  }, [state]);

  return { ...state, latest: latest.current };
}

type Props = { of: Loaded<unknown>; doing?: string; floats?: boolean };

/** Nothing, once the value is there. */
export function Progress({ of, doing = "Working", floats }: Props) {
  if (!of.isPending && !of.error) return null;
  return (
    <div class={floats ? "irl-status" : "irl-slow"} role="status" aria-busy={of.isPending}>
      {of.isPending && <Spinner />}
      <span class={of.error && !of.isCancelled ? "irl-error" : ""}>
        {of.error ?? of.activity ?? doing}
      </span>
      {!of.isFinal && (
        <button onClick={() => (of.isPending ? of.cancel() : of.retry())}>
          {of.isPending ? "Cancel" : "Try again"}
        </button>
      )}
    </div>
  );
}
