/** The line from a widget to its kernel, which may be busy with a cell, or gone. */

/**
 * The part of anywidget's model that is used here.
 * @typedef {object} Model
 * @property {(name: string) => any} get
 * @property {(name: string, value: unknown) => void} set
 * @property {() => void} save_changes
 * @property {(message: object, callbacks?: object, buffers?: ArrayBuffer[]) => void} send
 * @property {(event: string, listener: (message?: any) => void) => void} on
 * @property {any} [widget_manager]
 */

/** A kernel that has not answered by then is taken to be running a cell. */
export const BUSY_AFTER_MS = 700;
export const GONE =
  document.body.dataset.gone ||
  "The kernel is gone: it was restarted or shut down. Run the cell again.";

/**
 * @param {Model} model
 * @param {HTMLElement} el
 * @param {() => void} onGone  called once
 */
export function kernelLine(model, el, onGone) {
  let gone = false;
  function lose() {
    if (gone) return;
    gone = true;
    onGone();
  }
  model.on("comm_live_update", lose);
  // A shutdown is not passed on to widgets. Only JupyterLab and Notebook have these signals.
  const kernel = model.widget_manager?.kernel;
  kernel?.disposed?.connect(lose);
  kernel?.statusChanged?.connect(() => kernel.status === "dead" && lose());

  /** @param {() => void} sending */
  function attempt(sending) {
    // A widget that was restored from a saved notebook never had a kernel, and sends in silence.
    if (el.closest(".jupyter-widgets-disconnected")) lose();
    try {
      if (!gone) sending();
    } catch {
      lose();
    }
  }

  return {
    isGone: () => gone,
    /** @type {(message: object, buffers?: ArrayBuffer[]) => void} */
    send: (message, buffers) => attempt(() => model.send(message, undefined, buffers)),
    saveChanges: () => gone || el.closest(".jupyter-widgets-disconnected") || model.save_changes(),
  };
}
