"""Lines of Julia that give Reactant's compiler an option."""

import json
from collections.abc import Iterable


def string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("$", "\\$")


def excluding(patterns: Iterable[str]) -> str:
    names = ", ".join(map(string, patterns))
    return f"compile_options=Reactant.CompileOptions(; excluded_passes=[{names}])"


def compiling(option: str) -> str:
    return f"@compile {option} f(args...)"
