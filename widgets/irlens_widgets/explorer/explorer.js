/** Put the parts of the explorer together. */

import { fill, h, iconButton } from "../common/dom.js";
import { takesText } from "../common/focus.js";
import { Display } from "./lines/display.js";
import { panes } from "./panes.js";
import { exportMenu } from "./panels/export.js";
import { findingList } from "./panels/findings.js";
import { header } from "./panels/header.js";
import { inspector } from "./panels/inspector.js";
import { keyCard, listen, navigation } from "./keys.js";
import { passList } from "./panels/passes.js";
import { player } from "./panels/player.js";
import { searchBox } from "./panels/search.js";
import { Store } from "./store.js";
import { taskStrip } from "./panels/task.js";
import * as registry from "./views/index.js";
import { compareMenu, experimentBar } from "./workbench/bar.js";
import { pipelineEditor } from "./workbench/pipeline.js";
import { Workbench } from "./workbench/workbench.js";

/** @import { Keys } from "./keys.js" */
/** @import { Finder } from "./panels/search.js" */
/** @import { Host } from "./types.js" */

/**
 * @typedef {object} View
 * @property {string} title
 * @property {number} place  tabs stand in this order
 * @property {string} [key]
 * @property {(store: Store) => boolean} [isOffered]
 * @property {(store: Store, display: Display, bench: Workbench) => Content} create  for each run
 */

/**
 * @typedef {object} Content
 * @property {HTMLElement} element
 * @property {() => unknown} update
 * @property {Keys} [keys]
 * @property {() => Finder | null} [finder]  what to search, if not the stage's lines
 * @property {boolean} [hasOwnSearch]  or has nothing for the search box to find
 * @property {() => void} [markAll]  marks its whole text, for copying
 * @property {() => unknown} [entered]  hears that the user has chosen its tab
 */

/**
 * The frame stays. What is about one run is built again when another is shown.
 * @param {HTMLElement} parent
 * @param {() => Host} connect  gives the host of the run on show
 */
export function mount(parent, connect) {
  const bench = new Workbench(new Store(connect()));
  const display = new Display(() => bench.store.changed(), bench.store.host.prefersSplit);
  const views = Object.entries(registry)
    .sort(([, a], [, b]) => a.place - b.place)
    .map(([name, { title, key, isOffered, create }]) => {
      const show = () => (run.contents[name].entered?.(), bench.store.show(name));
      const hint = key ? `Key: ${key.toUpperCase()}` : null;
      const tab = h("button", { role: "tab", title: hint, onclick: show }, title);
      const panel = h("div", { class: "panel", role: "tabpanel", "data-view": name });
      const offered = () => isOffered?.(bench.store) ?? true;
      return { name, key, tab, panel, show, create, isOffered: offered };
    });
  const current = () => run.contents[bench.store.view] ?? run.contents.code;
  const notice = h("div", { class: "status", role: "status" });
  const { live } = bench.store.host;
  const card = keyCard(
    views.filter(({ key, name }) => key && (live || !["values", "edit", "applies"].includes(name))),
    live,
  );
  const toggleCard = () => (card.hidden = !card.hidden);
  /** @type {() => Promise<void>} */
  const toggleFullScreen = () =>
    document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen();

  /** @param {Store} store */
  function build(store) {
    bench.attach(store);
    store.host.events.addEventListener("replaced", replace);
    const search = searchBox(store, () => current().finder?.());
    const [playback, findings] = [player(store), findingList(store)];
    /** @type {Record<string, Content>} */
    const contents = {};
    for (const { name, create, panel } of views) {
      const { element } = (contents[name] = create(store, display, bench));
      if (element.parentNode !== panel) panel.replaceChildren(element);
    }
    const parts = {
      header: header(
        store,
        [compareMenu(bench), exportMenu(store)],
        iconButton("keys", "Keys (?)", toggleCard),
        iconButton("expand", "Full screen", toggleFullScreen),
      ),
      passes: passList(store),
      player: playback.element,
      search: search.element,
      inspector: inspector(store),
      foot: h("div", { class: "foot" }, taskStrip(store), findings.element),
    };
    const keys = {
      ...navigation(store),
      " ": playback.toggle,
      "/": search.focus,
      f: findings.next,
    };
    return { contents, parts, search, keys };
  }

  function replace() {
    const old = Object.values(run.parts);
    run = build(new Store(connect()));
    Object.values(run.parts).forEach((part, index) => old[index].replaceWith(part));
    bench.store.obey(true);
    bench.store.changed();
  }

  let run = build(bench.store);
  const editButton = h("button", {
    title: "Switch off, move or add passes and patterns (Shift+E)",
    hidden: !live,
    onclick: bench.togglePipeline,
  });
  const passes = h(
    "nav",
    { class: "passes" },
    h(
      "div",
      { class: "caption" },
      h("span", {}, "Passes"),
      editButton,
      h("span", { class: "ops" }, "ops"),
      h("span", { class: "time" }, "time"),
    ),
    run.parts.passes,
    pipelineEditor(bench),
    run.parts.player,
  );
  const frame = h(
    "div",
    { class: "frame" },
    run.parts.header,
    experimentBar(bench),
    passes,
    h(
      "div",
      { class: "centre" },
      h(
        "div",
        { class: "tabs" },
        h("span", { role: "tablist" }, ...views.map(({ tab }) => tab)),
        run.parts.search,
      ),
      ...views.map(({ panel }) => panel),
      notice,
    ),
    run.parts.inspector,
    run.parts.foot,
    card,
  );
  // Without this attribute, typing `d d` here would delete the notebook's cell.
  const root = h("div", { tabindex: 0, role: "group", "aria-label": "irlens explorer" }, frame);
  root.className = "irlens";

  const sides = panes(frame, bench, display);
  bench.watch(async () => {
    const { store } = bench;
    const { host } = store;
    sides.arrange();
    passes.classList.toggle("irl-editing", bench.editsPipeline);
    editButton.textContent = bench.editsPipeline ? "Done" : "Change";
    for (const { name, tab, panel, isOffered } of views) {
      tab.ariaSelected = String(name === store.view);
      tab.hidden = name !== store.view && !isOffered();
      panel.hidden = name !== store.view;
    }
    run.search.element.hidden = !!current().hasOwnSearch;
    root.ariaBusy = String(store.loading || !!bench.pending);
    root.dataset.stage = store.scene?.entry.id;
    const isAsking = current().element.matches("[aria-busy=true], :has([aria-busy=true])");
    if (store.error)
      fill(
        notice,
        store.error,
        h("button", { onclick: () => store.refresh() }, host.live ? "Try again" : "Close"),
      );
    else if (host.busy() && (store.loading || isAsking))
      fill(notice, "Kernel busy: this appears when the running cell ends.");
    else
      fill(
        notice,
        store.loading && h("span", { class: "spinner" }),
        store.loading && "Loading",
        store.opening && h("button", { onclick: () => store.opening?.abort() }, "Cancel"),
      );
    await current().update();
    run.search.update();
  });

  /** @returns {Keys} */
  function keys() {
    const offered = views.filter((view) => view.key && view.isOffered());
    const tabs = Object.fromEntries(offered.map(({ key, show }) => [key, show]));
    /** @param {KeyboardEvent} event */
    const e = (event) => (event.shiftKey ? bench.togglePipeline() : tabs.e?.());
    return { ...run.keys, ...sides.keys, "?": toggleCard, ...tabs, e, ...current().keys };
  }
  listen(root, keys);
  card.addEventListener("click", toggleCard);
  root.addEventListener("keydown", (event) => {
    const { markAll } = current();
    const isAll = (event.ctrlKey || event.metaKey) && event.key === "a";
    if (!isAll || takesText(event.target) || !markAll) return;
    event.preventDefault();
    event.stopPropagation();
    markAll();
  });
  parent.append(root);
  bench.store.obey(true);
  return () => root.remove();
}
