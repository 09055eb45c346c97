/** The search box's way to all stages. */

import { fill, h, plural } from "../../common/dom.js";
import { menuButton } from "../panels/menu.js";
import { Slow } from "./slow.js";

/** @import { Store } from "../store.js" */

/**
 * @param {Store} store
 * @param {() => void} goToMatch  in the stage on show
 */
export function allStages(store, goToMatch) {
  const slow = new Slow();
  /** @param {[stage: string, count: number]} found */
  function row([stage, count]) {
    async function onclick() {
      await store.go(stage);
      goToMatch();
    }
    const name = h("span", {}, `${stage} ${store.entry(stage).name}`);
    return h(
      "button",
      { class: "tally", onclick },
      name,
      h("span", { class: "muted" }, plural(count, "op")),
    );
  }
  function items() {
    const [list, query] = [h("div", { class: "found-stages" }), store.query];
    slow.run(
      (signal, tell) => store.host.ask(["found", query], signal, tell),
      ({ rows, summary }) => (fill(list, ...rows.map(row)), summary),
    );
    return [slow.element, list];
  }
  return menuButton("Search all stages", items, "layers");
}
