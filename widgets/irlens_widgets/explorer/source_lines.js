/** Which ops belong to which line of the user's source. A line owns what its calls lead to. */

import { item } from "../common/dom.js";
import { leftovers } from "./leftovers.js";

/** @import { Code } from "./types.js" */
/** @typedef {{file: number, line: number}} SourceLine  `file` is a place in the host's list */

/** @type {WeakMap<Code, Map<number, Map<number, number[]>>>} */
const indices = new WeakMap();

/** @param {Code} code  its ops by file and line, if they are in use and have a line of IR */
function indexOf(code) {
  let files = indices.get(code);
  if (files) return files;
  indices.set(code, (files = new Map()));
  for (let op = 1; op < code.starts.length; op++) {
    if (code.owners[code.starts[op]] !== op || op in code.functions || leftovers(code)[op])
      continue;
    for (const [file, line] of item(code.sourceLines, op)) {
      const lines = files.get(file) ?? new Map();
      files.set(file, lines);
      if (!lines.get(line)?.push(op)) lines.set(line, [op]);
    }
  }
  return files;
}

/** @type {(code: Code, at: SourceLine) => number[]} */
export const opsOf = (code, { file, line }) => indexOf(code).get(file)?.get(line) ?? [];

/** @type {(code: Code, op: number) => SourceLine[]} an op's own line, then those of its callers */
export const linesOf = (code, op) =>
  op > 0 ? item(code.sourceLines, op).map(([file, line]) => ({ file, line })) : [];

/** @type {(a: SourceLine, b: SourceLine) => number} */
export const compare = (a, b) => a.file - b.file || a.line - b.line;

/** @type {(code: Code, from: SourceLine, direction: 1 | -1) => SourceLine | undefined} with ops */
export function nextLine(code, from, direction) {
  return [...indexOf(code)]
    .flatMap(([file, lines]) => [...lines.keys()].map((line) => ({ file, line })))
    .filter((at) => compare(at, from) * direction > 0)
    .sort((a, b) => compare(a, b) * direction)[0];
}
