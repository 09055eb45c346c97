"""A case as a lit test, which irlens also reads back with its pipeline and arguments."""

import re
import shlex
from collections.abc import Iterable

from irlens.inputs.text import headers
from irlens.ir import dense, symbols, syntax
from irlens.model.finding import Finding, inert
from irlens.model.kinds import Kind
from irlens.model.program import Program
from irlens.model.table import NONE
from irlens.record.run import Run

MOST_ARGUMENT_BYTES = 1 << 20
_DIRECTIVE = re.compile(r"(?<=[A-Z}]):|(?<=CHECK-COUNT-)\d")
"""The character that makes a word an order to lit or FileCheck, wherever the word stands."""
_STRING_OR_COMMENT = re.compile(rf"{syntax.STRING}|//.*")


def test(
    run: Run, finding: Finding | None, remarks: Iterable[str] = (), with_arguments: bool = True
) -> str:
    """Its checks pass once the pipeline compiles it. FileCheck cannot see a wrong value."""
    first = run.stages[0]
    pipeline = _as_argument(f"builtin.module({run.program.pipeline})")
    flags = " --allow-unregistered-dialect" if run.program.as_text.allows_unregistered else ""
    lines = [f"// RUN: enzymexlamlir-opt %s{flags} --pass-pipeline={pipeline} | FileCheck %s"]
    lines += [f"// {_as_comment(remark)}" for remark in remarks]
    lines += [
        *(_arguments(run.program) if with_arguments else ()),
        "",
        _without_directives(first.text).strip("\n"),
        "",
        "// CHECK: module",
    ]
    entry = symbols.entry(first.table) if first.snapshot else NONE
    if finding and finding.kind == Kind.UNRAISED_OP:
        lines.append(f"// CHECK-NOT: {_as_pattern(finding.op or '')}")
    elif entry != NONE and (name := symbols.symbol(first.table.ops[entry])):
        spelled = name if re.fullmatch(r"[A-Za-z_][\w$.]*", name, re.ASCII) else syntax.quote(name)
        lines.append(f"// CHECK: @{_as_pattern(spelled)}(")
    return "\n".join(lines) + "\n"


def with_header(run: Run, remarks: Iterable[str]) -> str:
    """The input under its pipeline, as Reactant writes one; a lit test if that won't do."""
    if run.program.as_text.allows_unregistered or not run.program.pipeline:
        return test(run, None, remarks)
    return header(run.program, remarks) + run.stages[0].text


def header(program: Program, remarks: Iterable[str] = ()) -> str:
    lines = [*(f"// {_as_comment(remark)}" for remark in remarks), *_arguments(program)]
    return "\n".join([*lines, "// Pass pipeline:", f"// {program.pipeline}", ""])


def _arguments(program: Program) -> list[str]:
    arrays = [array for array in program.arguments if array is not None]
    is_whole = len(arrays) == len(program.arguments)
    if not is_whole or sum(array.nbytes for array in arrays) > MOST_ARGUMENT_BYTES:
        return []
    return [f"// {headers.ARGUMENT} {dense.readable(array)}" for array in arrays]


def _as_comment(text: str) -> str:
    return _DIRECTIVE.sub(r" \g<0>", " ".join(inert(text).split()))


def _without_directives(module: str) -> str:
    """In a string, such as a symbol's name, an escape keeps the value and hides the word."""

    def hidden(found: re.Match[str]) -> str:
        if found[0].startswith("//"):
            return _as_comment(found[0])
        return _DIRECTIVE.sub(lambda sign: f"\\{ord(sign[0]):02X}", found[0])

    return _STRING_OR_COMMENT.sub(hidden, module) if _DIRECTIVE.search(module) else module


def _as_pattern(name: str) -> str:
    """FileCheck reads `{{` and `[[` as syntax, so all but plain characters match any text."""
    return re.sub(r'[^\w$."-][^"]*', "{{.*}}", _DIRECTIVE.sub(" ", name), flags=re.ASCII)


def _as_argument(text: str) -> str:
    """lit replaces what follows a `%` before the shell sees the quotes."""
    return shlex.quote(" ".join(text.splitlines())).replace("%", "%%")
