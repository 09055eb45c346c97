/** The explorer's views. A new one is a file that exports a `view`, and a line here. */

export { view as code } from "./code.js";
export { view as ad } from "./ad/ad.js";
export { view as diff } from "./diff.js";
export { view as graph } from "./graph.js";
export { view as values } from "./values/values.js";
export { view as tape } from "./tape/tape.js";
export { view as cause } from "./cause.js";
export { view as repair } from "./repair.js";
export { view as edit } from "./edit.js";
export { view as applies } from "./applies.js";
export { view as compare } from "./compare.js";
export { view as releases } from "./releases.js";
