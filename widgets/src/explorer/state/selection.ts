/** The one selection that all views share: an op, an argument or a line of the user's source. */

import { batch, signal } from "@preact/signals";
import type { Code } from "../../answers.ts";
import { argumentsOf, followArgument } from "../ir/arguments.ts";
import { isConstant, isDerivative, phaseOf } from "../ir/ops.ts";
import { opsOf, type SourceLine } from "../ir/source_lines.ts";
import { follow, type At, type Stages } from "./lineage.ts";

export type Picked = At | SourceLine | null;

export const asOp = (picked: Picked) => (picked && "op" in picked ? picked : null);
export const asSourceLine = (picked: Picked) => (picked && "file" in picked ? picked : null);

export class Selection {
  /** As it was picked, which outlives the stages that lack it. */
  readonly picked = signal<Picked>(null);
  /** A line of IR to bring into sight, as for a search or a syntax error, or -1. */
  readonly line = signal(-1);
  #trail: Picked[] = [];

  set(picked: Picked, line = -1) {
    batch(() => {
      this.picked.value = picked;
      this.line.value = line;
    });
  }

  /** Select in a way that `back` undoes. */
  jump(picked: Picked, line = -1) {
    if (this.picked.peek()) this.#trail.push(this.picked.peek());
    this.set(picked, line);
  }

  back() {
    this.set(this.#trail.pop() ?? this.picked.peek());
  }
}

/** What a selection comes to in one stage. */
export type Lit = {
  /** For an argument, the op that holds it. It is -1 if the stage has none. */
  op: number;
  /** The values that stand for the selected argument, if one is. */
  argument: number[];
  /** The ops that differentiate the selected op or line. */
  adjoints: Set<number>;
  /** The line's other ops, or the op's copies in a derivative. */
  primals: Set<number>;
};

export const nothingLit = (): Lit => ({
  op: -1,
  argument: [],
  adjoints: new Set(),
  primals: new Set(),
});

export async function litIn(stages: Stages, picked: Picked, id: string, code: Code) {
  const lit = nothingLit();
  const light = (op: number) => lit[isDerivative(code, op) ? "adjoints" : "primals"].add(op);
  if (!picked) return lit;
  if ("file" in picked) {
    opsOf(code, picked).forEach(light);
    return lit;
  }
  const op = await follow(stages, picked, id);
  if (op < code.starts.length) lit.op = op;
  if (picked.argument !== undefined) {
    const from = { code: await stages.ask(["code", picked.stage]), op: picked.op };
    const position = followArgument(from, picked.argument, { code, op: lit.op });
    lit.argument = argumentsOf(code, lit.op)[position] ?? [];
  } else if (code.roles) {
    const primal = await follow(stages, picked, code.roles.before);
    code.roles.primals.forEach(
      (of, other) => of === primal && of > 0 && phaseOf(code, other) && light(other),
    );
  }
  return lit;
}

/** The lit ops worth going to, in order. Passes hoist constants far from the ops that use them. */
export function mainOps({ primals, adjoints }: Lit, code: Code) {
  const all = [...primals, ...adjoints].sort((a, b) => a - b);
  const working = all.filter((op) => !isConstant(code, op));
  return working.length ? working : all;
}
