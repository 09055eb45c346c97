"""Enzyme's verified module for a closed call: from memory, or else by repairing it."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import jax

from irlens.engine import calls
from irlens.engine.compiler import Compiler
from irlens.inputs.jax import calling, fingerprint
from irlens.inputs.jax.closing import Closed
from irlens.model.errors import Cancelled
from irlens.model.finding import Finding, not_checked
from irlens.repair import memory
from irlens.repair.settings import Settings
from irlens.workers import job

if TYPE_CHECKING:
    from irlens.repair.remedy import Remedy
    from irlens.repair.repairing import RepairOutcome

Arrays = list[Any]
"""For the entry function, with None for each that is to be generated."""


@dataclass(frozen=True)
class Search:
    """How a program is repaired when it is first met."""

    compiler: Compiler
    settings: Settings
    progress: Callable[[float], AbstractContextManager[None]]
    pipeline: str = "all"
    timeout: float | None = None
    remedies: Sequence["Remedy"] = ()
    """Those that an earlier repair of the function made."""


class Modules:
    """Those of one program, by platform. A Finding in the place of one says why there is none."""

    def __init__(self, closed: Closed, search: Search, key: str | None) -> None:
        """Without a `key`, nothing is kept on disk."""
        self.closed, self._search, self._key = closed, search, key
        self._as_now = calling.as_now()
        self._found: dict[str, str | Finding] = {}
        self._remedies: Sequence[Remedy] | None = None
        """Those of the verified repair, if this process made it."""

    def on(
        self, platform: str, to_try: Callable[[], tuple[Arrays, list[Arrays]]] | None = None
    ) -> str | Finding:
        """`to_try` gives the arguments of the call, and the user's inputs."""
        if platform not in self._found:
            if found := self._key and memory.recall(self._key_on(platform)):
                self._found[platform] = found
            else:
                with jax.core.eval_context():  # JAX is tracing or lowering the user's code
                    return self._made(platform, *(to_try() if to_try else ([], [])))
        return self._found[platform]

    def adopt(self, outcome: "RepairOutcome") -> None:
        """Take the result of a repair that holds."""
        from irlens.repair.jax import searching

        self._remedies = outcome.last.remedies
        self._keep("cpu", searching.text_of(outcome.last))

    def _made(self, platform: str, given: Arrays, inputs: list[Arrays]) -> str | Finding:
        for worker in ("xla", "parser"):  # they load while we do, and while Enzyme compiles
            calls.warm(worker)
        from irlens.repair.jax import searching

        search = self._search
        with self._as_now(), search.progress(search.settings.seconds):
            try:
                if self._remedies is None:
                    outcome = searching.repair(self.closed, search, given, inputs)
                    if outcome.verdict != "holds":
                        why = _why_not(outcome, has_inputs=bool(inputs))
                        return why if outcome.was_disturbed else self._keep(platform, why)
                    self.adopt(outcome)
                if platform != "cpu":
                    remedies = self._remedies or ()
                    self._keep(platform, searching.ported(self.closed, search, remedies, platform))
            except Cancelled:
                raise
            except Exception as error:  # noqa: BLE001 (even a bug of ours must not end a training run)
                return not_checked("The repair failed.", job.explain(error))
        return self._found[platform]

    def _key_on(self, platform: str) -> str:
        """A function may have a branch that is lowered for one platform alone."""
        lowering = None
        if platform != "cpu":
            with jax.core.eval_context(), self._as_now():
                lowering = fingerprint.of(
                    replace(self.closed.call, platform=platform), self.closed.jaxpr
                )
        return memory.key(self._search.compiler, self._key, platform, lowering)

    def _keep(self, platform: str, found: str | Finding) -> str | Finding:
        self._found[platform] = found
        if self._key and isinstance(found, str):
            memory.remember(self._key_on(platform), found)
        return found


def _why_not(outcome: "RepairOutcome", has_inputs: bool) -> Finding:
    why = [*outcome.remaining, *outcome.unchecked][0]
    if why in outcome.doubts and not has_inputs:
        advice = "If generated inputs do not suit the function, give your own as inputs=."
        return why.plus(advice=advice)
    return why
