/** The explorer's views. A new one is a folder that exports a `view`, and a line here. */

export { view as code } from "./code/code.tsx";
export { view as edit } from "./edit/edit.tsx";
export { view as ad } from "./ad/ad.tsx";
export { view as diff } from "./diff/diff.tsx";
export { view as compare } from "./compare/compare.tsx";
export { view as applies } from "./applies/applies.tsx";
export { view as releases } from "./releases/releases.tsx";
export { view as graph } from "./graph/graph.tsx";
export { view as values } from "./values/values.tsx";
export { view as cost, tape } from "./cost/cost.tsx";
export { view as cause, repair } from "./cause/cause.tsx";
