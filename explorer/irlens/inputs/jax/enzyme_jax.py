"""Catch the pipelines that `enzyme_jax_ir` runs while JAX lowers a function.

Left alone it would run them in this process, where an abort takes the notebook with it.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from jax._src import source_info_util

from irlens.engine.compiler import Compiler
from irlens.pipeline import tree

_lock = threading.Lock()


class Compilation(NamedTuple):
    text: str
    pipeline: str


class _Seen(BaseException):
    """Ends the lowering. Not an Exception, which Enzyme-JAX would log and dump a file for."""


class _StandIn:
    def __init__(self, real: Any, seconds: float | None) -> None:
        self._real, self._seconds = real, seconds
        self.compilations: list[Compilation] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def run_pass_pipeline(self, reserved: list[str], text: str, pipeline: str) -> tuple[str, str]:
        passes = tree.parse_for_module(pipeline)
        self.compilations.append(Compilation(text, tree.unparse(passes)))
        outcome = Compiler().run(
            text, passes, seconds=self._seconds, want_text=True, reserved=tuple(reserved)
        )
        if outcome.status != "ok":
            raise _Seen
        return outcome.entry, outcome.text


@contextmanager
def intercepted(seconds: float | None) -> Iterator[list[Compilation]]:
    """Collects each compilation. If one fails, the block ends and only that one is left."""
    primitives: Any = sys.modules.get("enzyme_ad.jax.primitives")
    if primitives is None:
        yield []
        return
    with _lock:
        real, lower = primitives.enzyme_call, primitives.lower
        primitives.enzyme_call = stand_in = _StandIn(real, seconds)
        primitives.lower = partial(_with_own_lines, lower)
        try:
            yield stand_in.compilations
        except _Seen:
            del stand_in.compilations[:-1]
        finally:
            primitives.enzyme_call, primitives.lower = real, lower


def _with_own_lines(lower: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Enzyme-JAX traces inside a lowering rule, where JAX gives every op the outer call's line."""
    state = source_info_util._source_info_context
    outer, state.context = state.context, source_info_util.new_source_info()
    try:
        return lower(*args, **kwargs)
    finally:
        state.context = outer
