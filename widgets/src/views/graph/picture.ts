/** Graphviz's SVG, made ready for the page, and the selection in it. irlens/render/graph.py names its parts. */

import type { Lit } from "../../explorer/state/selection.ts";

export function pictureOf(text: string) {
  const svg = new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
  // Graphviz makes tooltips of our ids, and several explorers may share one page.
  for (const title of svg.querySelectorAll("title")) title.remove();
  for (const part of svg.querySelectorAll<SVGElement>("g[id]")) {
    const [, op, value] = /^op(\d+)(?:_(\d+))?$/.exec(part.id) ?? [];
    Object.assign(
      part.dataset,
      op ? { op, node: part.id, ...(value && { value }) } : { ends: part.id.replace("-", " ") },
    );
    part.removeAttribute("id");
  }
  for (const node of svg.querySelectorAll<SVGElement>("g.node:not(.argument)"))
    for (const [, part, colour] of node.classList.value.matchAll(/(fill|edge)-(\w+)/g))
      node.style.setProperty(`--${part}`, `var(--irl-${colour})`);
  return svg;
}

/** Mark the node of an op, or those of an argument, with their edges. Gives the node to show. */
export function light(picture: Element, op: number, { argument, adjoints, primals }: Lit) {
  const selected: string[] = [];
  for (const node of picture.querySelectorAll<SVGElement>("[data-op]")) {
    const { value } = node.dataset;
    const own = value ? NaN : Number(node.dataset.op);
    if (node.classList.toggle("irl-selected", own === op || argument.includes(Number(value))))
      selected.push(node.dataset.node!);
    node.classList.toggle("irl-adjoint", adjoints.has(own));
    node.classList.toggle("irl-primal", primals.has(own));
  }
  for (const edge of picture.querySelectorAll<SVGElement>(".edge"))
    edge.classList.toggle(
      "irl-selected",
      !!edge.dataset.ends?.split(" ").some((end) => selected.includes(end)),
    );
  return (
    picture.querySelector(".node.irl-selected") ??
    picture.querySelector(".node:is(.irl-primal, .irl-adjoint, .edge-red)")
  );
}
