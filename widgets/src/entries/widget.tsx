/** What anywidget loads. The trait `_entry` says which widget to draw. */

import type { FunctionComponent } from "preact";
import { mount } from "../ui/mount.tsx";
import { KernelExplorer } from "../explorer/explorer.tsx";
import { connect, type Model, type WidgetProps } from "../kernel/model.ts";
import { PasteForm } from "../paste/form.tsx";
import { BenchSheet } from "../tables/bench.tsx";
import { HuntSheet } from "../tables/hunt.tsx";
import { OpSheet } from "../tables/ops.tsx";

const TICKET_MS = 100;

const WIDGETS: Record<
  string,
  [string, FunctionComponent<WidgetProps<any> & { root: HTMLElement }>]
> = {
  explorer: ["irlens explorer", KernelExplorer],
  paste: ["irlens paste form", PasteForm],
  bench: ["irlens pipelines", BenchSheet],
  hunt: ["irlens hunt", HuntSheet],
  ops: ["irlens op coverage", OpSheet],
};

export default {
  /** Hand each ticket back, so that the kernel sends what it holds; see common/outbox.py. */
  initialize({ model }: { model: Model }) {
    function handBack() {
      model.set("_returned", model.get("_ticket"));
      model.save_changes();
    }
    const soon = () => void setTimeout(handBack, TICKET_MS);
    model.on("change:_ticket", soon);
    if (model.get("_ticket") > model.get("_returned")) soon();
  },

  render({ model, el }: { model: Model; el: HTMLElement }) {
    const hiding = el.appendChild(document.createElement("style"));
    hiding.textContent = `.${CSS.escape(model.get("_fallback"))} { display: none; }`;
    const [label, Widget] = WIDGETS[model.get("_entry")];
    const requests = connect(model, el);
    const remove = mount(el, label, (root) => <Widget {...{ model, requests, root }} />);
    return () => {
      remove();
      requests.close("This output was removed.");
    };
  },
};
