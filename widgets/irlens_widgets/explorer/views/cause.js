/** The Cause view: what Bisect, Reduce and Report have found about one finding. */

import { download, fill, h, messageOf, plural } from "../../common/dom.js";
import { copyButton } from "../panels/export.js";
import { folded, listing, part } from "./parts.js";

/** @import { View } from "../explorer.js" */
/** @import { Store } from "../store.js" */
/** @import { Case, Fix } from "../types.js" */

const LONGEST_SNIPPET = 600;

/** @type {View} */
export const view = {
  title: "Cause",
  place: 50,
  create,
  isOffered: (store) => store.followed() >= 0,
};

/** @param {Store} store */
function create(store) {
  const element = h("div", { class: "cause" });
  let shown = "";

  /** @param {Fix} fix */
  const workaround = ({ title, python, julia, host }) => {
    const shown = (host === "reactant" && julia) || python;
    const code = h("pre", {}, h("div", { class: "row" }, shown));
    return part(
      "Workaround",
      [
        copyButton(store, "Copy for JAX", () => python),
        julia && copyButton(store, "Copy for Reactant", () => julia),
      ],
      h("p", {}, title),
      shown.length < LONGEST_SNIPPET ? code : folded("Its code", code),
    );
  };

  /** @param {Case} found */
  function draw({ words, source, rewrite, fixes, withoutFix, reduced, report }) {
    const save = () => download(`${store.summary.stem}-reduced.mlir`, reduced?.text ?? "");
    const early = reduced?.finished
      ? ""
      : " It was stopped early; in the notebook, Reduce goes on from here.";
    fill(
      element,
      report && part("Report", [], h("p", {}, report)),
      part(
        "Bisect",
        [],
        h("p", {}, h("b", {}, words), source && h("span", { class: "muted" }, ` ${source}`)),
        rewrite.length > 0 && listing(rewrite),
      ),
      reduced &&
        part(
          "Reduced",
          [
            copyButton(store, "Copy", () => reduced.text),
            h("button", { onclick: save }, "Download"),
          ],
          h("p", {}, `From ${plural(reduced.before, "op")} to ${reduced.ops}.${early}`),
          listing(reduced.lines),
        ),
      ...(fixes ?? []).map(workaround),
      withoutFix && part("Workaround", [], h("p", {}, withoutFix)),
    );
  }

  async function update() {
    const index = store.followed();
    const progress = store.summary.findings[index]?.progress;
    const key = `${index} ${progress}`;
    if (key === shown) return;
    shown = key;
    if (!progress)
      return fill(element, h("p", { class: "muted" }, "What Bisect and Reduce find appears here."));
    try {
      const found = await store.host.ask(["case", index, progress]);
      if (key === shown) draw(found);
    } catch (error) {
      fill(element, h("p", { class: "error" }, messageOf(error)));
    }
  }

  return { element, update };
}
