"""Compile many programs as one module, since starting a pipeline costs more than a program does."""

import re
from collections.abc import Sequence

from irlens.engine.compiler import Compiler
from irlens.ir import syntax
from irlens.model import halving
from irlens.model.reach import reachable
from irlens.pipeline import steps
from irlens.pipeline.steps import Step
from irlens.surveys.hunt.specimen import Specimen

_SECONDS = 2
_SECONDS_EACH = 0.1
_FUNCTION = re.compile(r"^  func\.func (?:private )?@([\w.]+)\(.*?^  }$", re.MULTILINE | re.DOTALL)
_REFERENCE = re.compile(r"@([\w.]+)")


def compiled(
    specimens: Sequence[Specimen], compiler: Compiler, pipeline: Sequence[Step]
) -> list[str | None]:
    """What the pipeline makes of each, as a module of its own. None where it fails."""
    modules: list[str | None] = [None] * len(specimens)

    def compile_(numbers: list[int]) -> bool:
        text = "\n".join(specimens[number].text(f"program{number}") for number in numbers)
        seconds = _SECONDS + _SECONDS_EACH * len(numbers)
        outcome = compiler.run(text, steps.join(list(pipeline)), seconds=seconds, want_text=True)
        if outcome.status == "ok":
            printed = syntax.without_locations(outcome.text)
            functions = {found[1]: found[0] for found in _FUNCTION.finditer(printed)}
            for number in numbers:
                modules[number] = _module(functions, f"program{number}")
        return outcome.status == "ok"

    halving.failing(range(len(specimens)), compile_)
    return modules


def _module(functions: dict[str, str], entry: str) -> str | None:
    def callees(name: str) -> list[str]:
        return [callee for callee in _REFERENCE.findall(functions[name]) if callee in functions]

    if entry not in functions:
        return None
    needed = sorted(reachable([entry], callees))
    return "\n".join(map(functions.__getitem__, needed)).replace(f"@{entry}(", "@main(")
