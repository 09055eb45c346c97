"""A case as a lit test, which irlens also reads back with its pipeline and arguments."""

import shlex
from collections.abc import Iterable

from irlens.inputs.text import headers
from irlens.ir import dense, symbols, syntax
from irlens.model.finding import Finding, inert
from irlens.model.table import NONE
from irlens.record.run import Run

MOST_ARGUMENT_BYTES = 1 << 20


def test(run: Run, finding: Finding | None, remarks: Iterable[str] = ()) -> str:
    """Its checks pass once the pipeline compiles it. FileCheck cannot see a wrong value."""
    first = run.stages[0]
    pipeline = shlex.quote(f"builtin.module({run.program.pipeline})")
    flags = " --allow-unregistered-dialect" if run.program.allows_unregistered else ""
    lines = [f"// RUN: enzymexlamlir-opt %s{flags} --pass-pipeline={pipeline} | FileCheck %s"]
    lines += [f"// {_as_comment(remark)}" for remark in remarks]
    lines += [*_arguments(run), "", first.text.strip("\n"), "", "// CHECK: module"]
    entry = symbols.entry(first.table) if first.snapshot else NONE
    if finding and finding.kind == "unraised-op":
        lines.append(f"// CHECK-NOT: {finding.op}")
    elif entry != NONE and (name := symbols.symbol(first.table.ops[entry])):
        lines.append(f"// CHECK: @{name if name.isidentifier() else syntax.quote(name)}(")
    return "\n".join(lines) + "\n"


def with_header(run: Run, remarks: Iterable[str]) -> str:
    """The input under its pipeline, as Reactant writes one; a lit test if that won't do."""
    if run.program.allows_unregistered or not run.program.pipeline:
        return test(run, None, remarks)
    lines = [*(f"// {_as_comment(remark)}" for remark in remarks), *_arguments(run)]
    lines += ["// Pass pipeline:", f"// {run.program.pipeline}", run.stages[0].text]
    return "\n".join(lines)


def _arguments(run: Run) -> list[str]:
    arrays = [array for array in run.program.arguments if array is not None]
    is_whole = len(arrays) == len(run.program.arguments)
    if not is_whole or sum(array.nbytes for array in arrays) > MOST_ARGUMENT_BYTES:
        return []
    return [f"// {headers.ARGUMENT} {dense.readable(array)}" for array in arrays]


def _as_comment(text: str) -> str:
    """lit obeys a word like RUN: wherever it stands, also in a name that a stranger chose."""
    line = " ".join(inert(text).split())
    return "".join(" :" if c == ":" and line[i - 1].isupper() else c for i, c in enumerate(line))
