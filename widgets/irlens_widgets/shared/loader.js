/** Load the other modules from their text, which needs neither a bundler nor a server. */

/**
 * @param {Record<string, string>} sources  by path
 * @param {string} entry
 * @returns {Promise<any>}
 */
function load(sources, entry) {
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
  return import(url(entry)).finally(() => urls.forEach((known) => URL.revokeObjectURL(known)));
}

/** @param {Record<string, string>} sources */
export async function page(sources) {
  await (await load(sources, "page/host.js")).render();
}

/** @param {Record<string, string>} sources */
export function widget(sources) {
  return {
    /** @param {{model: {get: (name: string) => string}, el: HTMLElement}} context */
    async render(context) {
      const { render } = await load(sources, context.model.get("_entry"));
      const hiding = context.el.appendChild(document.createElement("style"));
      hiding.textContent = `.${CSS.escape(context.model.get("_fallback"))} { display: none; }`;
      return render(context);
    },
  };
}
