"""Plant seeded faults in kernels at random stages of their raising, and see what verify says.

make benchmark NAME=planted_in_kernels ARGS="[COUNT] [SEED]"

A fault counts if the kernel is still raised, and its result on XLA is over 0.1% from NumPy's.
"""

import random
import re
import sys
from collections import Counter
from collections.abc import Callable
from functools import cache

import numpy as np
from planting import Mutation, Planted, dropped, plant_among

import irlens
from irlens.ir import surgery, symbols
from irlens.ir.draft import Block, Draft, Op
from irlens.record.stage import StageRecord
from kernel_programs import PROGRAMS, RAISE


def _renamed(*pairs: str) -> Mutation:
    names = dict(pair.split() for pair in pairs)

    def mutate(op: Op, block: Block, draft: Draft) -> bool:
        old, op.name = op.name, names.get(op.name, op.name)
        return old in names

    return mutate


def _rewritten(ops: str, pattern: str, new: Callable[[re.Match[str]], str]) -> Mutation:
    def mutate(op: Op, block: Block, draft: Draft) -> bool:
        old = re.sub(
            r"#\w+", lambda alias: draft.table.aliases.get(alias[0], alias[0]), op.properties
        )
        op.properties = re.sub(pattern, new, old, count=1) if re.fullmatch(ops, op.name) else old
        return op.properties != old

    return mutate


def _swapped(op: Op, block: Block, draft: Draft) -> bool:
    op.operands[-2:] = op.operands[-2:][::-1]
    return op.name in ("arith.subf", "llvm.fsub", "arith.select")


def _dropped_store(op: Op, block: Block, draft: Draft) -> bool:
    block.ops.remove(op)
    return op.name.endswith(".store")


def _other_buffer(op: Op, block: Block, draft: Draft) -> bool:
    if op.name not in ("affine.load", "memref.load", "llvm.getelementptr"):
        return False
    for function in surgery.symbols(draft).values():
        buffers = function.body.arguments if function.regions[0] else []
        others = [b for b in buffers if b.type == op.operands[0].type and b is not op.operands[0]]
        if others and op.operands[0] in buffers:
            op.operands[0] = others[0]
            return True
    return False


SORTS: dict[str, Mutation] = {
    "a sign": _renamed(
        "arith.addf arith.subf",
        "arith.subf arith.addf",
        "llvm.fadd llvm.fsub",
        "llvm.fsub llvm.fadd",
    ),
    "another function": _renamed(
        "math.sin math.cos", "math.exp math.tanh", "arith.mulf arith.addf", "llvm.fmul llvm.fadd"
    ),
    "swapped operands": _swapped,
    "a dropped store": _dropped_store,
    "a dropped op": dropped,
    "another buffer": _other_buffer,
    "a wrong constant": _rewritten(
        r".*\.constant", r"= ([\d.]+e[+-]\d+) : f32", lambda m: f"= {float(m[1]) + 0.25} : f32"
    ),
    "an index off by one": _rewritten(r"affine\.(load|store)", r"\)>", lambda _: " + 1)>"),
    "a short loop": _rewritten(
        r"affine\.(for|parallel)",
        r"(upperBounds?Map = affine_map<\(\) -> \()([2-9])",
        lambda m: f"{m[1]}{int(m[2]) - 1}",
    ),
    "a wrong comparison": _rewritten(
        r"arith\.cmp[fi]|llvm\.icmp", r"predicate = 2\b", lambda _: "predicate = 4"
    ),
}


@cache
def sound_trace(name: str) -> irlens.Trace:
    return irlens.load(PROGRAMS[name].text, RAISE)


def plant(stage: StageRecord, sort: str, chance: random.Random) -> Planted | None:
    table, entry = stage.table, symbols.entry(stage.table)
    ops = [op for op in symbols.run_by(table, [entry]) if table.ops[op].parent > 0]
    outside = [op for op in ops if symbols.function_of(table, op) == entry]

    def in_a_kernel(op: Op, block: Block, draft: Draft) -> bool:
        return op.origin not in outside and SORTS[sort](op, block, draft)

    return plant_among(ops, stage, in_a_kernel, chance)


def changes_the_result(name: str, faulty: irlens.Trace) -> bool:
    if faulty.final is None or faulty.findings:
        return False
    arguments = PROGRAMS[name].arguments()
    try:
        (got,) = faulty.final.run(*arguments)
    except irlens.EngineError:
        return False
    return not np.allclose(got, PROGRAMS[name].in_numpy(*arguments), rtol=1e-3, atol=1e-3)


def planted_fault(sort: str, chance: random.Random) -> tuple[str, Planted]:
    while True:
        name = chance.choice(list(PROGRAMS))
        stages = [stage.record for stage in sound_trace(name).stages]
        with_kernels = [s for s in stages if s.base is s and any("_call" in op for op in s.counts)]
        planted = plant(chance.choice(with_kernels), sort, chance)
        if planted and changes_the_result(name, irlens.Trace.of(planted.run)):
            return name, planted


def judge(planted: Planted) -> str:
    found = irlens.Trace.of(planted.run).verify()
    errors = [finding for finding in found if finding.severity == "error"]
    if not errors:
        return f"missed {[finding.message for finding in found]}"
    if errors[0].stage != planted.stage or errors[0].pass_name != "planted":
        return f"elsewhere: {errors[0].message}"
    name = planted.run.stages[planted.stage - 1].table.ops[planted.op].name
    return "named" if errors[0].op == name else f"pass only, not {name}: {errors[0].message}"


def main(count: int = 60, seed: int = 0) -> None:
    chance, tally = random.Random(seed), Counter[str]()
    for number in range(count):
        sort = list(SORTS)[number % len(SORTS)]
        name, planted = planted_fault(sort, chance)
        verdict = judge(planted)
        tally[verdict.split()[0]] += 1
        if verdict != "named":
            print(f"{sort}, in {name} after stage {planted.stage - 1}: {verdict}", flush=True)
    print(f"{count} faults of {len(SORTS)} sorts change a result.")
    print(f"verify finds {count - tally['missed']}, names the pass of", end=" ")
    print(f"{tally['named'] + tally['pass']}, and the op too of {tally['named']}.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
