"""unraised-op: an op in the final module that is neither CHLO nor portable StableHLO."""

from collections.abc import Iterable

from irlens.checks import blame
from irlens.checks.compile.registry import check
from irlens.enzyme import lowerings, reactant_dumps, reactant_pipelines
from irlens.ir import symbols
from irlens.model.errors import EngineError
from irlens.model.finding import Finding, Severity, not_checked
from irlens.model.kinds import Kind
from irlens.model.table import NONE, Table
from irlens.pipeline import steps, tree
from irlens.record import history, sources
from irlens.record.run import Run
from irlens.record.stage import StageRecord

# Shardy's ops are annotations that JAX's own portable artifacts carry.
_DIALECTS = ("stablehlo", "chlo", "vhlo", "sdy")
_STRUCTURE = ("builtin.module", "func.func", "func.call", "func.return")
_FOR_XLA = (*_DIALECTS, "mhlo", "enzymexla")
_SCALAR_DIALECTS = ("arith.", "math.", "complex.")
_SPELLED_OUT = {
    "math.sinh": "(exp(x) - exp(-x)) / 2",
    "math.cosh": "(exp(x) + exp(-x)) / 2",
    "math.tan": "sin(x) / cos(x)",
    "math.asin": "atan2(x, sqrt(1 - x * x))",
    "math.acos": "atan2(sqrt(1 - x * x), x)",
    "math.asinh": "log(x + sqrt(x * x + 1))",
    "math.acosh": "log(x + sqrt(x * x - 1))",
    "math.atanh": "(log1p(x) - log1p(-x)) / 2",
    "math.exp2": "exp(x * log(2))",
    "math.log2": "log(x) / log(2)",
    "math.log10": "log(x) / log(10)",
    "math.erfc": "1 - erf(x)",
}


def is_raised(name: str) -> bool:
    return name in _STRUCTURE or name.partition(".")[0] in _DIALECTS


def is_for_xla(name: str) -> bool:
    """XLA also reads MHLO, which is not portable."""
    return is_raised(name) or name.startswith("mhlo.")


def left_by(passes: str, final: StageRecord) -> set[str] | None:
    """The kinds of op that there are after these further passes; None if they fail."""
    return _left_by(tree.parse(passes), final)


def with_no_rule(finding: Finding, passes: str) -> Finding:
    """For an op that the passes which should lower it were seen to leave."""
    name = passes.partition("{")[0] if "," not in passes else "The pass that lowers such ops"
    spelled = _SPELLED_OUT.get(finding.op or "")
    example = f", such as {spelled}" if spelled else ""
    return finding.plus(
        f"{name} has no rule for it, in the installed Enzyme.",
        advice=f"Write it with other ops{example}.",
    )


@check("compiled")
def findings(run: Run) -> list[Finding]:
    final, kernels = run.stages[-1], _kernels_not_raised(run)
    if all(map(is_raised, final.counts)):
        return kernels
    ops = _unraised(final)
    if kernels or run.program.host == "reactant" or _has_step(run, "lower-jit"):
        # The bodies of kernels and the declarations of LAPACK routines never go to XLA.
        ops = [op for op in ops if _is_in_stablehlo_function(final.table, op)]
    if kernels:
        ops = [op for op in ops if final.table.ops[op].name not in lowerings.KERNEL_CALLS]
    if ops and run.program.host == "reactant":
        try:
            left = _left_by_reactant(final)
        except EngineError as error:
            message = "Whether Reactant lowers the ops that are not StableHLO could not be told."
            return [*kernels, not_checked(message, error, stage=final.index)]
        ops = [op for op in ops if left is None or final.table.ops[op].name in left]
    if run.from_dumps and reactant_dumps.is_stage_of_xla(final.name):
        ops = [op for op in ops if not is_for_xla(final.table.ops[op].name)]
    elif not _is_bound_for_xla(final):
        return [*kernels, *_grouped(final, ops, "note")]
    return [*kernels, *_with_missing_rules(final, ops, _grouped(final, ops, "error"))]


def _with_missing_rules(final: StageRecord, ops: list[int], found: list[Finding]) -> list[Finding]:
    """An op on scalars stays for another reason: the loop around it was not raised."""
    table = final.table
    on_tensors = {
        table.ops[op].name
        for op in ops
        if table.ops[op].name.startswith(_SCALAR_DIALECTS)
        and any(type_.shape is not None for type_ in table.types(table.ops[op].results))
    }
    if not (passes := lowerings.needed(on_tensors)):
        return found
    try:
        stuck = on_tensors & (left_by(passes, final) or set())
    except EngineError:  # the findings stand, and say nothing of a rule
        return found
    return [with_no_rule(one, passes) if one.op in stuck else one for one in found]


def _unraised(final: StageRecord) -> list[int]:
    """An implicit terminator has no line, and the finding for the op around it covers it."""
    ops = final.table.ops
    return [
        index
        for index, op in enumerate(ops)
        if not is_raised(op.name)
        and (final.listing.printed(index) or is_raised(ops[op.parent].name))
    ]


def _grouped(final: StageRecord, ops: Iterable[int], severity: Severity) -> list[Finding]:
    """One finding for each kind of op that one pass made; an error also for each source line."""
    groups: dict[tuple[str, StageRecord, object], list[int]] = {}
    for op in ops:
        line = sources.source(final, op) if severity == "error" else None
        groups.setdefault((final.table.ops[op].name, history.maker(final, op), line), []).append(op)

    found = []
    for (_, maker, _), alike in groups.items():
        cause = f"pass {maker.name} made it" if maker.step else "it came with the input"
        more = f"There are {len(alike)} like it." if len(alike) > 1 else ""
        message = f"{blame.subject(final, alike[0])} was not raised to StableHLO: {cause}."
        name = maker.name if maker.step else None
        found.append(
            blame.at(
                Finding(Kind.UNRAISED_OP, severity, message, pass_name=name).plus(more),
                final,
                alike[0],
            )
        )
    return found


def _has_step(run: Run, name: str) -> bool:
    return any(step.name == name for step in run.steps)


def _is_bound_for_xla(final: StageRecord) -> bool:
    """Enzyme also differentiates plain `arith` and `scf`, for compilers other than XLA."""
    run = final.run
    if not steps.promises_stablehlo(run.steps):
        return False
    names = (*run.stages[0].counts, *final.counts)
    if run.program.host or any(name.partition(".")[0] in _FOR_XLA for name in names):
        return True
    if any(step.name == "arith-raise" or step.name.endswith("-to-stablehlo") for step in run.steps):
        return True
    # Enzyme-JAX's pipelines end in this step, but they are also what any module gets by default.
    has_tensors = any(value.type.shape is not None for value in final.table.values)
    return has_tensors and _has_step(run, "tensor-empty-raise")


def _is_in_stablehlo_function(table: Table, op: int) -> bool:
    function = table.ops[symbols.function_of(table, op)]
    takes_pointers = any(kind in function.properties for kind in ("memref<", "!llvm.ptr"))
    return function.name == "func.func" and function.parent == 0 and not takes_pointers


def _left_by_reactant(final: StageRecord) -> set[str] | None:
    """The kinds of op that Reactant's later passes do not remove; None if those fail here."""
    compiler = final.run.compiler
    if compiler.is_missing:
        return None
    return _left_by(reactant_pipelines.last_lowerings(compiler.reactant_patterns), final)


def _left_by(passes: tree.Pipeline, final: StageRecord) -> set[str] | None:
    compiler = final.run.compiler
    if compiler.is_missing:
        return None
    text = final.whole(final.generic if final.snapshot else final.written.text)
    outcome, captured = compiler.capture(text, passes, final.run.seconds)
    outcome.raise_unless_definite()
    return set(captured.snapshot.counts) if captured else None


def _kernels_not_raised(run: Run) -> list[Finding]:
    """With no pass that raises kernels, what stays of one is no fault."""
    first = run.stages[0]
    if lowerings.KERNEL_CALL not in first.counts or _has_step(run, lowerings.RAISES_KERNELS):
        return []
    if not steps.promises_stablehlo(run.steps):
        return []
    calls = (index for index, op in enumerate(first.table.ops) if op.name == lowerings.KERNEL_CALL)
    call = next(calls, NONE)
    message = f"{blame.subject(first, call)} launches a kernel, which this pipeline does not raise."
    found = Finding(Kind.UNRAISED_OP, "warning", message)
    if run.program.host == "reactant":  # which compiles the kernel as it is
        found = not_checked(message)
    advice = 'To raise it to StableHLO and check it, use pipeline="raise" or --pipeline raise.'
    return [blame.at(found.plus(advice=advice), first, call)]
