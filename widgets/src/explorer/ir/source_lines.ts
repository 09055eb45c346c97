/** Which ops belong to which line of the user's source. A line owns what its calls lead to. */

import type { Code } from "../../answers.ts";
import { item } from "../../ui/words.ts";
import { leftovers, perCode, printedAs } from "./ops.ts";

/** `file` is a position in the run's list of files. */
export type SourceLine = { file: number; line: number };

/** The ops by file and line, if they are in use and have a line of IR. */
const indexOf = perCode((code) => {
  const files = new Map<number, Map<number, number[]>>();
  for (let op = 1; op < code.starts.length; op++) {
    if (printedAs(code, op) !== op || op in code.functions || leftovers(code)[op]) continue;
    for (const [file, line] of item(code.sourceLines, op)) {
      const lines = files.get(file) ?? new Map<number, number[]>();
      files.set(file, lines);
      if (!lines.get(line)?.push(op)) lines.set(line, [op]);
    }
  }
  return files;
});

export const opsOf = (code: Code, { file, line }: SourceLine) =>
  indexOf(code).get(file)?.get(line) ?? [];

/** An op's own line, then those of its callers. */
export const linesOf = (code: Code, op: number): SourceLine[] =>
  op > 0 ? item(code.sourceLines, op).map(([file, line]) => ({ file, line })) : [];

export const compare = (a: SourceLine, b: SourceLine) => a.file - b.file || a.line - b.line;

/** The next one that has ops. */
export function nextLine(code: Code, from: SourceLine, direction: 1 | -1): SourceLine | undefined {
  return [...indexOf(code)]
    .flatMap(([file, lines]) => [...lines.keys()].map((line) => ({ file, line })))
    .filter((at) => compare(at, from) * direction > 0)
    .sort((a, b) => compare(a, b) * direction)[0];
}
