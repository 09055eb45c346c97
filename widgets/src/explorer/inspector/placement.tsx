/** Where things run and lie: a kernel's launch, and which device holds which tile. */

import type { Code, Launch as Sizes, Sharding } from "../../answers.ts";
import { item, plural } from "../../ui/words.ts";
import { FirstRows, Part } from "./parts.tsx";

const MOST_TILES = 256;

export function Launch({ launch: [, grid, block, sharedMemory, cluster] }: { launch: Sizes }) {
  const rows = {
    grid: grid.join(" × "),
    block: block.join(" × "),
    cluster: cluster.join(" × "),
    "shared memory": `${sharedMemory} bytes`,
  };
  return (
    <Part title="Launch">
      {Object.entries(rows).map(([name, text]) => (
        <div class="irl-tally">
          {name}
          <code>{text}</code>
        </div>
      ))}
    </Part>
  );
}

export function Shardings({
  code: {
    shardings,
    values: { labels, names },
  },
  values,
}: {
  code: Code;
  values: number[];
}) {
  function row(value: number) {
    const sharding = item(shardings!, value)!;
    return (
      <div>
        <div class="irl-tally">
          <code>{labels[value] ?? names[value]}</code>
          {sharding[2]}
        </div>
        {tilesOf(sharding)}
      </div>
    );
  }
  return (
    <Part title="Sharding">
      <FirstRows items={values.filter((value) => shardings && item(shardings, value))} row={row} />
    </Part>
  );
}

function listed(devices: number[]) {
  const [first, last] = [devices[0], devices[devices.length - 1]];
  if (devices.length > 2 && last - first === devices.length - 1) return `${first}–${last}`;
  return devices.length > 4 ? `${devices.slice(0, 3)},…` : String(devices);
}

/** The last dimension that is cut runs across, unless it is the first; all before it run down. */
function tilesOf([tiles, devices]: Sharding) {
  if (!devices.length)
    return (
      <div class="irl-tiles">
        <span>every device</span>
      </div>
    );
  if (devices.length > MOST_TILES) return <p class="irl-muted">{plural(devices.length, "tile")}</p>;
  const across = tiles.findLastIndex((count) => count > 1);
  const columns = across > 0 || tiles.length === 1 ? (tiles[across] ?? 1) : 1;
  const placeOf = (number: number) =>
    tiles.map(
      (count, axis) =>
        Math.floor(number / tiles.slice(axis + 1).reduce((a, b) => a * b, 1)) % count,
    );
  return (
    <div
      class="irl-tiles"
      role="img"
      aria-label="Devices by tile"
      style={{ gridTemplateColumns: `repeat(${columns}, 1fr)` }}
    >
      {devices.map((holders, number) => (
        <span
          title={`Tile [${placeOf(number).join(", ")}] is on device ${holders.join(", ")}`}
          style={{ "--irl-hue": (holders[0] * 137) % 360 }}
        >
          {listed(holders)}
        </span>
      ))}
    </div>
  );
}
