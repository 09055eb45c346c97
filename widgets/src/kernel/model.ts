/** The line from a widget's model to its kernel. */

import { Requests } from "./requests.ts";

/** The part of anywidget's model that is used here. */
export interface Model {
  get(name: string): any;
  set(name: string, value: unknown): void;
  save_changes(): void;
  send(message: object): void;
  on(event: string, listener: (message?: any) => void): void;
  widget_manager?: any;
}

export type WidgetProps<State> = { model: Model; requests: Requests<State> };

export const BUSY = "Waiting for the kernel, which is busy with a cell";
const GONE =
  document.body.dataset.gone ||
  "The kernel is gone: it was restarted or shut down. Run the cell again.";

export function connect<State>(model: Model, element: HTMLElement) {
  const requests = new Requests<State>(send, model.get("_published"));
  const lose = () => requests.close(GONE);

  function send(message: object) {
    // A widget that was restored from a saved notebook never had a kernel, and sends in silence.
    if (element.closest(".jupyter-widgets-disconnected")) return lose();
    try {
      model.send(message);
    } catch {
      lose();
    }
  }

  model.on("msg:custom", (reply) => requests.hear(reply));
  model.on("change:_published", () => requests.take(model.get("_published")));
  model.on("comm_live_update", lose);
  // A shutdown is not passed on to widgets. Only JupyterLab and Notebook have these signals.
  const kernel = model.widget_manager?.kernel;
  kernel?.disposed?.connect(lose);
  kernel?.statusChanged?.connect(() => kernel.status === "dead" && lose());
  return requests;
}
