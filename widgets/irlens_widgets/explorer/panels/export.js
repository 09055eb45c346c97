/** Hand text and files to the user. Nothing leaves the browser. */

import { download, downloadFile, h, messageOf } from "../../common/dom.js";
import { menuButton } from "./menu.js";

/** @import { Store } from "../store.js" */

const FEEDBACK_MS = 1500;

/** @param {string} text */
async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // A server that is reached over plain HTTP has no clipboard API.
  const [area, focused] = [h("textarea", {}, text), document.activeElement];
  document.body.appendChild(area).select();
  const copied = document.execCommand("copy");
  area.remove();
  if (focused instanceof HTMLElement) focused.focus();
  if (!copied) throw new Error("The browser refused to copy.");
}

/** @type {(store: Store, error: unknown) => void} */
export function complain(store, error) {
  store.error = messageOf(error);
  store.changed();
}

/** @type {(store: Store, label: string, text: () => string | Promise<string>) => HTMLElement} */
export function copyButton(store, label, text) {
  async function onclick() {
    try {
      await copy(await text());
    } catch (error) {
      return complain(store, error);
    }
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = label), FEEDBACK_MS);
  }
  const button = h("button", { "data-stays": true, onclick }, label);
  return button;
}

/**
 * The Export button, and the menu that it opens.
 * @param {Store} store
 */
export function exportMenu(store) {
  const { host } = store;
  const text = async () => (await host.ask(["text", store.entry(store.stage).base])).text;
  const name = () => `${store.summary.stem}-${store.stage}.mlir`;
  const save = () =>
    text().then(
      (content) => download(name(), content),
      (error) => complain(store, error),
    );
  const tasks = [
    ["report", "Bug report (.zip)", "The first error, bisected and reduced, with a script"],
    ["page", "Offline page (.html)", "This explorer, for someone with nothing installed"],
  ].map(([task, label, title]) =>
    h("button", { title, hidden: !host.live, onclick: () => store.make(task) }, label),
  );
  const copier = copyButton(store, "Copy this stage", text);
  const saver = h("button", { onclick: save }, "Download this stage (.mlir)");
  const element = menuButton("Export", () => [...tasks, saver, copier]);

  store.watch(() => {
    const { state, task, filesMade } = store.summary;
    for (const item of tasks) item.disabled = state !== "done" || !!task?.activity;
    if (store.awaitedFile !== filesMade) return;
    store.awaitedFile = -1;
    host.ask(["file", filesMade]).then(downloadFile, (error) => complain(store, error));
  });
  return element;
}
