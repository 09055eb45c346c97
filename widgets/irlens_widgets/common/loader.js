/** Load the other modules from their text, which needs neither a bundler nor a server. */

/** @import { Model } from "./kernel.js" */

const TICKET_MS = 100;

/**
 * @param {Record<string, string>} sources  by path
 * @param {string[]} entries
 * @returns {Promise<any[]>}
 */
function load(sources, ...entries) {
  /** @type {Map<string, string>} */
  const urls = new Map();
  /** @type {(name: string) => string} */
  const url = (name) => {
    let known = urls.get(name);
    if (!known) {
      const beside = (/** @type {string} */ path) => new URL(path, `file:///${name}`).pathname;
      const text = sources[name].replace(
        / from "(\.[\w./]+)";/g,
        (_, path) => ` from "${url(beside(path).slice(1))}";`,
      );
      known = URL.createObjectURL(new Blob([text], { type: "text/javascript" }));
      urls.set(name, known);
    }
    return known;
  };
  const modules = Promise.all(entries.map((entry) => import(url(entry))));
  return modules.finally(() => urls.forEach((known) => URL.revokeObjectURL(known)));
}

/** @param {Record<string, string>} sources */
export async function page(sources) {
  const [{ render }] = await load(sources, "page/host.js");
  await render();
}

/** @param {Record<string, string>} sources */
export async function served(sources) {
  history.replaceState(null, "", location.pathname); // a cookie has taken the token's place
  const [{ connect }] = await load(sources, "served/model.js");
  try {
    await widget(sources).render({ model: await connect(), el: document.body });
  } catch (error) {
    document.body.textContent = /** @type {Error} */ (error).message;
  }
  /** @type {HTMLElement | null} */ (document.querySelector(".irlens"))?.focus();
}

/** @param {Record<string, string>} sources */
export function widget(sources) {
  return {
    /**
     * Hand each ticket back, so that the kernel sends what it holds; see outbox.py.
     * @param {{model: Model}} context
     */
    initialize({ model }) {
      function handBack() {
        model.set("_returned", model.get("_ticket"));
        model.save_changes();
      }
      const soon = () => void setTimeout(handBack, TICKET_MS);
      model.on("change:_ticket", soon);
      if (model.get("_ticket") > model.get("_returned")) soon();
    },
    /** @param {{model: Model, el: HTMLElement}} context */
    async render(context) {
      const entry = context.model.get("_entry");
      const [{ render }, { keepKeys }] = await load(sources, entry, "common/focus.js");
      const hiding = context.el.appendChild(document.createElement("style"));
      hiding.textContent = `.${CSS.escape(context.model.get("_fallback"))} { display: none; }`;
      const remove = await render(context);
      context.el.querySelectorAll(".irlens").forEach(keepKeys);
      return remove;
    },
  };
}
