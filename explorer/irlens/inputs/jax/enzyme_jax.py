"""Catch the pipelines that `enzyme_jax_ir` runs while JAX lowers a function.

Left alone it would run them in this process, where an abort takes the notebook with it.
"""

import sys
import threading
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace
from typing import Any

from jax._src import source_info_util

from irlens.engine.compiler import Compiler
from irlens.model.program import EnzymeJaxModule
from irlens.pipeline import tree

lock = threading.RLock()
"""Held while Enzyme-JAX is patched."""


def loaded() -> Any:
    """Enzyme-JAX's module of primitives if the user has imported it, else None."""
    return sys.modules.get("enzyme_ad.jax.primitives")


class Uncompiled:
    """A lowered function. Enzyme-JAX has XLA compile it only to learn which arguments it uses."""

    def __init__(self, lowered: Any, used: Container[int]) -> None:
        self._lowered, self._used = lowered, used

    def __getattr__(self, name: str) -> Any:
        return getattr(self._lowered, name)

    def compile(self) -> Any:
        return SimpleNamespace(_executable=SimpleNamespace(_kept_var_idx=self._used))


class SecondDerivative(Exception):
    """Enzyme-JAX garbles its own pipeline when it adds a second AD pass."""


class _Seen(BaseException):
    """Ends the lowering. Not an Exception, which Enzyme-JAX would log and dump a file for."""


class _StandIn:
    def __init__(self, real: Any, seconds: float | None) -> None:
        self._real, self._seconds = real, seconds
        self.compilations: list[EnzymeJaxModule] = []
        self.is_garbled = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def run_pass_pipeline(self, reserved: list[str], text: str, pipeline: str) -> tuple[str, str]:
        passes = tree.parse_for_module(pipeline)
        self.compilations.append(EnzymeJaxModule(text, tree.unparse(passes)))
        outcome = Compiler().run(
            text, passes, seconds=self._seconds, want_text=True, reserved=tuple(reserved)
        )
        self.is_garbled = outcome.status == "bad-pipeline" and pipeline.count("enzyme-wrap") > 1
        if outcome.status != "ok":
            raise _Seen
        return outcome.entry, outcome.text


@contextmanager
def intercepted(seconds: float | None) -> Iterator[list[EnzymeJaxModule]]:
    """Collects each compilation. If one fails, the block ends and only that one is left."""
    primitives = loaded()
    if primitives is None:
        yield []
        return
    with lock:
        real, lower = primitives.enzyme_call, primitives.lower
        primitives.enzyme_call = stand_in = _StandIn(real, seconds)
        primitives.lower = partial(_with_own_lines, lower)
        try:
            yield stand_in.compilations
        except _Seen:
            if stand_in.is_garbled:
                raise SecondDerivative("The compiler does not accept its pipeline.") from None
            del stand_in.compilations[:-1]
        finally:
            primitives.enzyme_call, primitives.lower = real, lower


def _with_own_lines(lower: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Enzyme-JAX traces inside a lowering rule, where JAX gives every op the outer call's line."""
    state = source_info_util._source_info_context  # noqa: SLF001 (JAX has no public way)
    outer, state.context = state.context, source_info_util.new_source_info()
    try:
        lowered = lower(*args, **kwargs)
        lowering = lowered._lowering  # noqa: SLF001 (JAX has no public way)
        return Uncompiled(lowered, lowering.compile_args["kept_var_idx"])
    finally:
        state.context = outer
