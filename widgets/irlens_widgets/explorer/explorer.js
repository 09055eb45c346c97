/** Put the parts of the explorer together. */

import { fill, h, iconButton } from "../common/dom.js";
import { Display } from "./display.js";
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

/** @import { Keys } from "./keys.js" */
/** @import { Finder } from "./panels/search.js" */
/** @import { Host } from "./types.js" */

/**
 * @typedef {object} View
 * @property {string} title
 * @property {number} place  tabs stand in this order
 * @property {string} [key]
 * @property {(store: Store) => boolean} [isOffered]
 * @property {(store: Store, display: Display) => Content} create
 */

/**
 * @typedef {object} Content
 * @property {HTMLElement} element
 * @property {() => unknown} update
 * @property {Keys} [keys]
 * @property {() => Finder | null} [finder]  what to search, if not the stage's lines
 * @property {() => void} [markAll]  marks its whole text, for copying
 */

/**
 * @param {HTMLElement} parent
 * @param {Host} host
 */
export function mount(parent, host) {
  const store = new Store(host);
  const display = new Display(() => store.changed(), host.prefersSplit);
  const views = Object.entries(registry)
    .sort(([, a], [, b]) => a.place - b.place)
    .map(([name, { title, key, isOffered, create }]) => {
      const [content, show] = [create(store, display), () => store.show(name)];
      const hint = key ? `Key: ${key.toUpperCase()}` : null;
      const tab = h("button", { role: "tab", title: hint, onclick: show }, title);
      const panel = h("div", { class: "panel", role: "tabpanel", "data-view": name });
      panel.append(content.element);
      return { name, key, tab, panel, show, content, isOffered: () => isOffered?.(store) ?? true };
    });
  const current = () => (views.find(({ name }) => name === store.view) ?? views[0]).content;
  const notice = h("div", { class: "status", role: "status" });
  const [search, playback, findings, card] = [
    searchBox(store, () => current().finder?.()),
    player(store),
    findingList(store),
    keyCard(views.filter(({ key }) => key)),
  ];

  const toggleCard = () => (card.hidden = !card.hidden);
  /** @type {() => Promise<void>} */
  const toggleFullScreen = () =>
    document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen();
  const frame = h(
    "div",
    { class: "frame" },
    header(
      store,
      exportMenu(store),
      iconButton("keys", "Keys (?)", toggleCard),
      iconButton("expand", "Full screen", toggleFullScreen),
    ),
    h(
      "nav",
      { class: "passes" },
      h(
        "div",
        { class: "caption" },
        h("span", {}, "Passes"),
        h("span", { class: "ops" }, "ops"),
        h("span", { class: "time" }, "time"),
      ),
      passList(store),
      playback.element,
    ),
    h(
      "div",
      { class: "centre" },
      h(
        "div",
        { class: "tabs" },
        h("span", { role: "tablist" }, ...views.map(({ tab }) => tab)),
        search.element,
      ),
      ...views.map(({ panel }) => panel),
      notice,
    ),
    inspector(store),
    h("div", { class: "foot" }, taskStrip(store), findings.element),
    card,
  );
  // Without this attribute, typing `d d` here would delete the notebook's cell.
  const root = h(
    "div",
    {
      tabindex: 0,
      role: "group",
      "aria-label": "irlens explorer",
    },
    frame,
  );
  root.className = "irlens";

  const sides = panes(frame, store, display);
  store.watch(async () => {
    sides.arrange();
    for (const { name, tab, panel, isOffered } of views) {
      tab.ariaSelected = String(name === store.view);
      tab.hidden = name !== store.view && !isOffered();
      panel.hidden = name !== store.view;
    }
    root.ariaBusy = String(store.loading);
    root.dataset.stage = store.scene?.entry.id;
    const waiting = host.busy() && (store.loading || current().element.ariaBusy === "true");
    if (store.error)
      fill(
        notice,
        store.error,
        h("button", { onclick: () => store.refresh() }, host.live ? "Try again" : "Close"),
      );
    else if (waiting) fill(notice, "Kernel busy: this appears when the running cell ends.");
    else
      fill(
        notice,
        store.loading && h("span", { class: "spinner" }),
        store.loading && "Loading",
        store.opening && h("button", { onclick: () => store.opening?.abort() }, "Cancel"),
      );
    await current().update();
    search.update();
  });

  const own = {
    ...navigation(store),
    ...sides.keys,
    " ": playback.toggle,
    "/": search.focus,
    "?": toggleCard,
    f: findings.next,
  };
  const viewKeys = () =>
    views.filter((view) => view.key && view.isOffered()).map(({ key, show }) => [key, show]);
  listen(root, () => ({ ...own, ...Object.fromEntries(viewKeys()), ...current().keys }));
  card.addEventListener("click", toggleCard);
  root.addEventListener("keydown", (event) => {
    const { markAll } = current();
    const isTyping = event.target instanceof Element && event.target.matches("[type=search]");
    if (!(event.ctrlKey || event.metaKey) || event.key !== "a" || isTyping || !markAll) return;
    event.preventDefault();
    event.stopPropagation();
    markAll();
  });
  parent.append(root);
  store.obey(true);
  return () => root.remove();
}
