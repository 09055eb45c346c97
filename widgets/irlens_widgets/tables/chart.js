/** The chart in the table of pipelines: each ratio to the baseline, on a log scale. */

import { h } from "../common/dom.js";

/** How far from the middle the axis ends, in percent of the column; its labels need the rest. */
const HALF_WIDTH = 42;
const ROUND_EDGES = [1.25, 1.5, 2, 4];

/** @typedef {{ratio: number, interval: [number, number]}} Measured */

/** @param {number} ratio */
const distance = (ratio) => Math.abs(Math.log(ratio));

export class Chart {
  /**
   * The axis holds every ratio. It grows for an interval only so far that the bars stay readable.
   * @param {Measured[]} rows
   * @param {number} noise
   */
  constructor(rows, noise) {
    const ratios = Math.max(3 * distance(noise), ...rows.map((row) => distance(row.ratio)));
    const intervals = Math.max(ratios, ...rows.flatMap((row) => row.interval.map(distance)));
    const needed = Math.exp(Math.min(intervals, 2 * ratios));
    this.edge = ROUND_EDGES.find((edge) => edge >= needed) ?? 10 ** Math.ceil(Math.log10(needed));
    this.ticks = [1 / this.edge, 1, this.edge];
    this.noise = noise;
  }

  /**
   * An element that reaches from one ratio to another, or stands at one.
   * @type {(kind: string, ratios: number[], text?: string) => HTMLElement}
   */
  place(kind, ratios, text) {
    const places = ratios.map((ratio) => {
      const share = Math.log(ratio) / Math.log(this.edge);
      return 50 + HALF_WIDTH * Math.max(-1, Math.min(1, share));
    });
    const element = h("span", { class: kind }, text);
    element.style.left = `${Math.min(...places)}%`;
    if (places.length > 1) element.style.width = `${Math.max(...places) - Math.min(...places)}%`;
    return element;
  }

  axis() {
    const title = "Time against the baseline's, on a log scale. The grey band is noise.";
    return h(
      "th",
      { scope: "col", class: "plot", title },
      ...this.ticks.map((tick) => this.place("tick", [tick], `${Number(tick.toPrecision(2))}×`)),
    );
  }

  /**
   * A bar from the baseline to the ratio, with its interval, over the band of noise.
   * @param {Measured | null} row
   * @param {string} colour
   */
  plot(row, colour) {
    const cell = h(
      "td",
      { class: `plot ${colour}` },
      this.place("noise", [1 / this.noise, this.noise]),
      ...this.ticks.map((tick) => this.place("gridline", [tick])),
    );
    if (!row) return cell;
    const [low, high] = row.interval;
    cell.title = `99% interval: ${low.toFixed(2)} to ${high.toFixed(2)}`;
    cell.append(this.place("bar", [1, row.ratio]), this.place("whisker", row.interval));
    if (low < 1 / this.edge) cell.append(this.place("clipped", [low], "◀"));
    if (high > this.edge) cell.append(this.place("clipped", [high], "▶"));
    return cell;
  }
}
