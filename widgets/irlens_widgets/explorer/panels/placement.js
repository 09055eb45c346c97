/** Where things run and lie: a kernel's launch, and which device holds which tile. */

import { h, plural } from "../../common/dom.js";

/** @import { Launch, Sharding } from "../types.js" */

const MOST_TILES = 256;

/** @param {Launch} launch */
export function launchTable({ grid, block, cluster, shared_memory }) {
  const rows = [
    ["grid", grid.join(" × ")],
    ["block", block.join(" × ")],
    ["cluster", cluster.join(" × ")],
    ["shared memory", `${shared_memory} bytes`],
  ];
  return rows.map(([key, text]) => h("div", { class: "tally" }, key, h("code", {}, text)));
}

/** @param {number[]} devices */
function listed(devices) {
  const [first, last] = [devices[0], devices[devices.length - 1]];
  if (devices.length > 2 && last - first === devices.length - 1) return `${first}–${last}`;
  return devices.length > 4 ? `${devices.slice(0, 3)},…` : String(devices);
}

/**
 * The last dimension that is cut runs across, unless it is the first; all before it run down.
 * @param {Sharding} sharding
 */
export function shardingPicture([tiles, devices]) {
  if (!devices.length) return h("div", { class: "tiles" }, h("span", {}, "every device"));
  if (devices.length > MOST_TILES)
    return h("p", { class: "muted" }, plural(devices.length, "tile"));
  const across = tiles.findLastIndex((count) => count > 1);
  const cells = devices.map((holders, number) => {
    const place = tiles.map(
      (count, axis) =>
        Math.floor(number / tiles.slice(axis + 1).reduce((a, b) => a * b, 1)) % count,
    );
    const title = `Tile [${place.join(", ")}] is on device ${holders.join(", ")}`;
    const cell = h("span", { title }, listed(holders));
    cell.style.setProperty("--irl-hue", String((holders[0] * 137) % 360));
    return cell;
  });
  const picture = h(
    "div",
    { class: "tiles", role: "img", "aria-label": "Devices by tile" },
    ...cells,
  );
  const columns = across > 0 || tiles.length === 1 ? (tiles[across] ?? 1) : 1;
  picture.style.gridTemplateColumns = `repeat(${columns}, 1fr)`;
  return picture;
}
