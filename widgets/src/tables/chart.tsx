/** The chart in the table of pipelines: each ratio to the baseline, on a log scale. */

import { classes } from "../ui/words.ts";

/** How far from the middle the axis ends, in percent of the column; its labels need the rest. */
const HALF_WIDTH = 42;
const ROUND_EDGES = [1.25, 1.5, 2, 4];

type Measured = { ratio: number; interval: [number, number] };

const distance = (ratio: number) => Math.abs(Math.log(ratio));

/** The axis holds every ratio. It grows for an interval only so far that the bars stay readable. */
export function chartOf(rows: Measured[], noise: number) {
  const ratios = Math.max(3 * distance(noise), ...rows.map((row) => distance(row.ratio)));
  const intervals = Math.max(ratios, ...rows.flatMap((row) => row.interval.map(distance)));
  const needed = Math.exp(Math.min(intervals, 2 * ratios));
  const edge = ROUND_EDGES.find((one) => one >= needed) ?? 10 ** Math.ceil(Math.log10(needed));
  const ticks = [1 / edge, 1, edge];

  /** An element that reaches from one ratio to another, or stands at one. */
  function place(kind: string, ends: number[], text?: string) {
    const shares = ends.map((ratio) => Math.max(-1, Math.min(1, Math.log(ratio) / Math.log(edge))));
    const [left, right] = [Math.min(...shares), Math.max(...shares)].map(
      (at) => 50 + HALF_WIDTH * at,
    );
    const style = { left: `${left}%`, width: ends.length > 1 ? `${right - left}%` : "" };
    return (
      <span class={classes(kind)} style={style}>
        {text}
      </span>
    );
  }

  const axis = (
    <th
      scope="col"
      class="irl-plot"
      title="Time against the baseline's, on a log scale. The grey band is noise."
    >
      {ticks.map((tick) => place("tick", [tick], `${Number(tick.toPrecision(2))}×`))}
    </th>
  );

  /** A bar from the baseline to the ratio, with its interval, over the band of noise. */
  function plot(row: Measured | null, colour: string) {
    const [low, high] = row?.interval ?? [1, 1];
    return (
      <td
        class={classes("plot", colour)}
        title={row ? `99% interval: ${low.toFixed(2)} to ${high.toFixed(2)}` : undefined}
      >
        {place("noise", [1 / noise, noise])}
        {ticks.map((tick) => place("gridline", [tick]))}
        {row && [place("bar", [1, row.ratio]), place("whisker", row.interval)]}
        {low < 1 / edge && place("clipped", [low], "◀")}
        {high > edge && place("clipped", [high], "▶")}
      </td>
    );
  }
  return { axis, plot };
}
