"""The checks of a compiled run. Any file of this folder can add one, with `@check`."""

import pkgutil
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Literal, get_args

from irlens.model.finding import Finding
from irlens.record.run import Run

When = Literal["always", "compiled", "sound"]
"""`compiled`: only if the pipeline ended. `sound`: only if, besides, no error has shown yet."""
Check = Callable[[Run], list[Finding]]
_CHECKS: list[tuple[When, Check]] = []


def check(when: When) -> Callable[[Check], Check]:
    def register(function: Check) -> Check:
        _CHECKS.append((when, function))
        return function

    return register


@cache
def checks() -> list[tuple[When, Check]]:
    """In the order of `When`, and then of their files' names."""
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        import_module(f"{__package__}.{module.name}")
    return sorted(_CHECKS, key=lambda one: (get_args(When).index(one[0]), one[1].__module__))
