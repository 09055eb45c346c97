/** Step and play through the stages. */

import { IconButton } from "../../ui/controls.tsx";
import type { Store } from "../state/store.ts";
import { kept, useStore } from "../state/workspace.ts";

const PLAY_MS = 900;

const timerOf = (store: Store) => kept(store, "playing", () => 0);

export function togglePlaying(store: Store) {
  const timer = timerOf(store);
  const isAtEnd = () => !store.stages.neighbour(store.stage.value, 1);
  if (timer.value) return void (timer.value = (clearInterval(timer.value), 0));
  if (isAtEnd()) store.go("0");
  timer.value = setInterval(() => {
    if (!store.isLoading.value) store.step(1);
    if (isAtEnd()) togglePlaying(store);
  }, PLAY_MS);
}

export function Player() {
  const store = useStore();
  const isPlaying = !!timerOf(store).value;
  return (
    <span class="irl-buttons">
      <IconButton icon="up" title="Previous change (←)" onClick={() => store.step(-1)} />
      <IconButton icon="down" title="Next change (→)" onClick={() => store.step(1)} />
      <IconButton
        icon={isPlaying ? "pause" : "play"}
        title={isPlaying ? "Pause (Space)" : "Play (Space)"}
        onClick={() => togglePlaying(store)}
      />
    </span>
  );
}

export function StageSlider() {
  const store = useStore();
  const order = store.stages.order();
  return (
    <input
      type="range"
      aria-label="Stage"
      min={0}
      max={order.length - 1}
      value={order.findIndex(({ id }) => id === store.stage.value)}
      onInput={({ currentTarget }) => store.go(order[currentTarget.valueAsNumber].id)}
    />
  );
}
