/** The second row: the views' tabs, the legend, the Show menu and the search box. */

import type { Mark, ShownOverlay } from "../../answers.ts";
import { Check } from "../../ui/controls.tsx";
import { Hint, Menu } from "../../ui/menu.tsx";
import { capital } from "../../ui/words.ts";
import type { Display } from "../lines/display.ts";
import { InColour } from "../lines/line.tsx";
import { currentView, offeredViews, VIEWS } from "../registry.ts";
import type { Store } from "../state/store.ts";
import { useStore, useWorkspace } from "../state/workspace.ts";
import { Search } from "./search.tsx";

export function Tabs() {
  const { store, displays } = useWorkspace();
  const [current, offered] = [currentView(store), offeredViews(store)];
  const { Tools, Options, display, overlays } = current;
  const legend = overlays ? store.summary.overlays.filter(overlays) : [];
  const tabs = VIEWS.filter(
    (view) =>
      view.name === view.tabName && (offered.includes(view) || view.name === current.tabName),
  );
  return (
    <div class="irl-tabs">
      <span role="tablist" aria-label="Views">
        {tabs.map(({ name, title, key }) => (
          <button
            key={name}
            role="tab"
            title={key && `Key: ${key.toUpperCase()}`}
            aria-selected={name === current.tabName}
            onClick={() => (store.view.value = name)}
          >
            {title}
          </button>
        ))}
      </span>
      <span class="irl-legend">
        {legend.map((one) => (
          <span>{kindsOf(store, one).map(entry)}</span>
        ))}
      </span>
      {Tools && <Tools />}
      {(display || overlays) && (
        <Menu label="Show" look="irl-bare">
          {overlays && <OverlayToggles />}
          {overlays && display && <hr />}
          {display && <DisplayToggles display={displays[display]} />}
          {Options && <Options />}
        </Menu>
      )}
      <Search />
    </div>
  );
}

/** One of each kind of mark that an overlay has on the stage on show. */
function kindsOf(store: Store, { name }: ShownOverlay): Mark[] {
  const pool =
    store.scene.value?.marked.find(({ overlay }) => overlay.name === name)?.marks.pool ?? [];
  return [
    ...new Map(
      pool.flatMap((mark) => (mark?.[1] ? [[`${mark[1]} ${mark[0]}`, mark] as const] : [])),
    ).values(),
  ];
}

const entry = (mark: Mark) => (
  <InColour mark={mark}>
    {mark[1]} {mark[0]}
  </InColour>
);

function OverlayToggles() {
  const store = useStore();
  const { host, overlays, summary } = store;
  // An offline page has its graphs drawn ahead, with the usual overlays, and runs nothing.
  if (!host.isLive && store.view.value === "graph")
    return <p class="irl-muted">This page holds each graph with the usual marks.</p>;
  return summary.overlays
    .filter(({ dependsOn }) => host.isLive || dependsOn !== "values")
    .filter(({ dependsOn }) => dependsOn !== "profile" || store.offersProfile)
    .map((overlay) => (
      <Check
        title={overlay.about}
        isOn={overlays.isOn(overlay)}
        toggle={() => overlays.toggle(overlay)}
      >
        {capital(overlay.name)}
        <span class="irl-legend" aria-hidden="true">
          {kindsOf(store, overlay).map(entry)}
        </span>
      </Check>
    ));
}

function DisplayToggles({ display: { wraps, types, attributes, keys } }: { display: Display }) {
  const rows = [
    ["w", "Wrap lines", wraps],
    ["t", "Types", types.value],
    ["r", "Attributes", attributes.value],
  ] as const;
  return rows.map(([key, label, isOn]) => (
    <Check isOn={isOn} toggle={keys[key]}>
      {label} <Hint>{key.toUpperCase()}</Hint>
    </Check>
  ));
}
