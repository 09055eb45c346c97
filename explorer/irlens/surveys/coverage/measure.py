"""Fill one op's row, by compiling and running its probe."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from irlens.checks.compile import compile_time, unbatchable_op
from irlens.checks.run import batching, gradients, wording
from irlens.engine.compiler import Compiler
from irlens.enzyme import diagnostics
from irlens.inputs import pipelines
from irlens.inputs.upgrade import upgrading
from irlens.ir import symbols
from irlens.model.errors import Crashed, EngineError, Refused, XlaRefused
from irlens.model.kinds import Kind
from irlens.model.program import FromText, Program
from irlens.model.types import Type
from irlens.record.run import Run
from irlens.surveys.coverage import other_probes, stablehlo_probes
from irlens.surveys.coverage.probe import BATCH, COLUMNS, Column, Probe

Verdict = Literal["ok", "wrong", "missing", "fails", "loop", "n/a"]

PROBES = stablehlo_probes.PROBES | other_probes.PROBES
SECONDS = 30.0

_SEEDS = 3
_PIPELINES = {"reverse": "only_enzyme", "forward": "only_enzyme", "batch": "enzyme-batch"}


class Cell(NamedTuple):
    verdict: Verdict
    reason: str
    rule: Literal["default", "own"] | None = None
    """For batching: whether the op was only given the batch dimensions, or has a rule."""
    lasting: bool = True
    """False if the machine may have been the cause, so that it is not cached."""


NOT_DIFFERENTIABLE = Cell(
    "n/a", "It does not map floating-point operands to floating-point results."
)
UNPROBED = Cell("n/a", "Unprobed: irlens has no probe for this op.")


def exists(op: str, compiler: Compiler) -> bool:
    """An op without operands or results passes only where the compiler does not know it."""
    outcome = compiler.run(f'"{op}"() : () -> ()', ())
    outcome.raise_unless_definite()
    if outcome.status == "ok":
        return compiler.program is None
    return all(error.kind != "unknown-op" for error in diagnostics.errors(outcome.log))


def row(op: str, compiler: Compiler) -> dict[Column, Cell]:
    if not exists(op, compiler):
        return dict.fromkeys(COLUMNS, Cell("n/a", "This build does not have the op."))
    if op not in PROBES:
        return dict.fromkeys(COLUMNS, UNPROBED)
    with np.errstate(all="ignore"):
        return {column: _cell_or_doubt(op, column, compiler) for column in COLUMNS}


def _cell_or_doubt(op: str, column: Column, compiler: Compiler) -> Cell:
    try:
        return _cell(op, column, compiler)
    except EngineError as error:
        return Cell("n/a", f"It could not be told. {error}", lasting=False)


def start(op: str, column: Column, compiler: Compiler) -> Run:
    probe = PROBES[op]
    passes = pipelines.resolve(_PIPELINES[column], compiler).text
    program = Program(probe.module(column), passes, f"{op}, {column}", FromText("<probe>"))
    program = replace(program, arguments=tuple(probe.inputs(column, 0)))
    run = Run(program, compiler, SECONDS).start()
    if run.stages[0].snapshot is None:
        run = Run(upgrading.upgraded(program, compiler, SECONDS), compiler, SECONDS).start()
    return run


def applies(op: str, column: Column) -> bool:
    if op not in PROBES:
        return False
    sides = PROBES[op].arguments, PROBES[op].results
    return column == "batch" or all(any(Type(t).is_inexact for t in side) for side in sides)


def _cell(op: str, column: Column, compiler: Compiler) -> Cell:
    probe = PROBES[op]
    if not applies(op, column):
        return NOT_DIFFERENTIABLE
    run = start(op, column, compiler)
    findings = compile_time.findings(run)
    if not run.began:
        return Cell("n/a", f"This build does not take the probe. {findings[0].in_full}")
    if run.final is None or any(found.kind == Kind.NOT_COMPILABLE for found in findings):
        first = findings[0]
        verdict: Verdict = "missing" if first.kind == Kind.MISSING_DERIVATIVE else "fails"
        lasting = first.kind != Kind.TIMEOUT and first.cause != "killed"
        return Cell(verdict, first.message, lasting=lasting)
    if probe.random:
        return Cell("n/a", "It compiles, but random results cannot be checked.")
    return _batched(op, probe, run) if column == "batch" else _derived(probe, column, run)


def _derived(probe: Probe, column: Column, run: Run) -> Cell:
    derivative = gradients.requests(run.stages[0])[0].derivative
    assert derivative is not None
    try:
        point = probe.inputs(column, 0)
        derivative.primal.wide.results([point[n] for n in derivative.layout.primals])
    except Refused as error:
        return Cell("n/a", f"It compiles, but the op itself does not run here. {error}")
    agreed = False
    for seed in range(_SEEDS):
        try:
            slope = derivative.check(probe.inputs(column, seed), SECONDS)
        except Refused as error:
            return Cell("fails", f"The derivative compiles, but does not run. {error}")
        if slope.status in ("differs", "non-finite"):
            got, expected = wording.number(slope.got), wording.number(slope.expected)
            return Cell(
                "wrong",
                f"{slope.where.capitalize()} is {got}, but finite differences give {expected}.",
            )
        agreed |= slope.status == "agrees"
    if not agreed:
        return Cell("n/a", "It compiles, but the probe is not smooth enough to check it.")
    return Cell("ok", "It agrees with finite differences.")


def _batched(op: str, probe: Probe, run: Run) -> Cell:
    assert run.final is not None
    loops = bool(unbatchable_op.looped(run.final))
    rule: Literal["default", "own"] = "default" if _only_prepended(op, run) else "own"
    by_default = "the default rule, which prepends the batch dimensions"
    how = by_default if rule == "default" else "its own rule"
    (batch,) = batching.batches(run.stages[0])
    try:
        batch.single.results([np.asarray(array[0]) for array in probe.inputs("batch", 0)])
    except Refused as error:
        unchecked = f"but the op itself does not run here, so no values were checked. {error}"
        if loops:
            return Cell("loop", f"It falls back to a loop over the batch, {unchecked}")
        return Cell("n/a", f"It is batched by {how}, {unchecked}", rule)
    try:
        for seed in range(_SEEDS):
            inputs = probe.inputs("batch", seed)
            if found := batching.compare(batch.single, batch.batched, inputs, BATCH, SECONDS):
                return Cell("wrong", f"By {how}, {wording.gap_in_words(found[0])}.", rule)
    except (XlaRefused, Crashed) as error:
        return Cell("fails", f"It is batched by {how}, but then does not run. {error}", rule)
    except Refused as error:  # by the lowering that irlens chose, which is no fault of batching
        return Cell("n/a", f"It is batched by {how}, but no values were checked. {error}", rule)
    if loops:
        return Cell("loop", "It falls back to a loop over the batch.")
    return Cell("ok", f"It is batched by {how}, and agrees with a loop over the batch.", rule)


def _only_prepended(op: str, run: Run) -> bool:
    """An own rule that makes this same op cannot be told from the default one."""
    assert run.final is not None
    old, new = run.stages[0].table, run.final.table
    function = next(
        at for name, at in symbols.functions(new).items() if name.startswith("batched_f")
    )
    original = next(o for o in old.ops if o.name == op)
    wanted = [t.batched(BATCH) for t in old.types(original.operands + original.results)]
    return any(
        (o.name, o.properties) == (op, original.properties)
        and [*new.types(o.operands + o.results)] == wanted
        for o in new.ops[function : new.ends[function]]
    )
