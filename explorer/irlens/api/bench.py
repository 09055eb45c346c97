"""Which pipeline makes a program fastest, and why."""

import math
import os
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextvars import copy_context
from pathlib import Path
from typing import TYPE_CHECKING, Any

from irlens.api import waiting
from irlens.api.diff import Diff
from irlens.api.trace import Trace
from irlens.engine import runtimes
from irlens.model.errors import Cancelled, EngineError, InputError
from irlens.model.finding import Severity, not_checked
from irlens.record import saving
from irlens.render.writers.text import plain
from irlens.state.opening import Engine, compiler_for
from irlens.surveys.bench import entries, exports, measuring, tables
from irlens.surveys.bench import variants as named_variants
from irlens.surveys.bench.measuring import BenchSettings, Measurement, Result
from irlens.workers import limits
from irlens.workers.job import Job

if TYPE_CHECKING:
    from irlens.api.showing import BenchView

_one_at_a_time = threading.Semaphore()
"""Two comparisons at once would time each other."""


def bench(
    f: Callable[..., Any] | Trace,
    *args: Any,
    ad: str | None = None,
    variants: named_variants.Specs | None = None,
    argnums: int | Sequence[int] = 0,
    cotangent: Any = None,
    backend: str | None = None,
    seconds: float = 0.5,
    timeout: float | None = None,
    engine: Engine = None,
) -> "Bench":
    """Compile a function, or a trace's module, in several ways, check each, and time them.

    A variant is a name such as "DisablePad", a pipeline, or a pair of a name and a pipeline or
    function. `seconds` is spent on timing each. `backend` defaults to JAX's. A variant that fails
    has a finding and no time; variants with the same final module share a measurement. For a
    Reactant module, `Default` and the `Disable` variants use Reactant's pipeline with `no_nan` and
    `all_finite`.
    """
    settings = settings_for(engine, backend, timeout, seconds)
    if isinstance(f, Trace):
        return Bench([entries.of_module(f.state.run, variants, settings.compiler, args)], settings)
    if ad not in (None, "reverse", "forward"):
        raise InputError(f"ad must be None, 'reverse' or 'forward', not {ad!r}.")
    mode: Any = ad
    specs = named_variants.usual(mode, is_function=True) if variants is None else variants
    chosen = named_variants.resolve(specs, mode, settings.compiler)
    return Bench(
        entries.of_function(None, f, args, chosen, settings.backend, argnums, cotangent), settings
    )


def settings_for(
    engine: Engine, backend: str | None, timeout: float | None, seconds: float
) -> BenchSettings:
    if not (isinstance(seconds, int | float) and 0 <= seconds < math.inf):
        raise InputError(f"seconds must be a number of seconds, not {seconds!r}.")
    return BenchSettings(
        compiler_for(engine, timeout), runtimes.platform(backend), timeout, seconds
    )


class Bench:
    """The table of `irlens.bench`. It is filled in the background; reading a row waits for that.

    `bench[variant]` and iteration give rows with `name`, `model`, `direction`, `backend`,
    `variant`, `finding`, `compile_seconds`, `ops`, `flops`, `memory`, `seconds`, `ratio`,
    `interval`, `verdict` and `same_as`.
    """

    def __init__(self, groups: Sequence[entries.VariantGroup], settings: BenchSettings) -> None:
        self._settings = settings
        self.job = Job(self._work, "Waiting for another comparison")
        self._measurements = [Measurement(group, settings, self.job.announce) for group in groups]
        self._traces: dict[str, Trace] = {}
        self.job.start(_one_at_a_time, copy_context())

    @property
    def rows(self) -> list[Result]:
        """All of them, once they have been measured."""
        try:
            with waiting.progress():
                while not self.job.wait(0.1):
                    limits.report(self.job.activity)
        except KeyboardInterrupt:
            self.job.cancel()
            raise
        if self.job.error:
            raise self.job.error
        return self.so_far()

    def __iter__(self) -> Iterator[Result]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, name: str) -> Result:
        """By a variant's name, or by a row's whole name."""
        _ = self.rows
        return self.find(name)[1]

    def trace(self, name: str) -> Trace:
        """The trace of one variant."""
        one, result = self.find(name)
        if result.name not in self._traces:
            program = one.group.programs[result.variant]
            self._traces[result.name] = Trace.of(
                measuring.start(one.group, program, self._settings)
            )
        return self._traces[result.name]

    def diff(self, a: str, b: str) -> Diff:
        """Of two variants' final modules."""
        return self.trace(a).diff("final", self.trace(b)["final"])

    def op_changes(self, a: str, b: str) -> dict[str, int]:
        """How many more ops of each kind the second variant ends with, the largest change first."""
        counts = Counter(self.trace(b)["final"].record.counts)
        counts.subtract(self.trace(a)["final"].record.counts)
        return dict(sorted(((k, n) for k, n in counts.items() if n), key=lambda kn: -abs(kn[1])))

    def save(self, path: str | os.PathLike[str]) -> None:
        """As CSV if the name ends in .csv, else as github-action-benchmark's JSON."""
        saving.write(Path(path), exports.as_text(self.rows, Path(path).suffix.lower()))

    def widget(self) -> "BenchView":
        """The table and its chart, for a notebook."""
        from irlens.api.showing import BenchView

        return BenchView(self)

    def __repr__(self) -> str:
        return plain(tables.document(self.rows))

    def _ipython_display_(self) -> None:
        self.widget().show(lambda: plain(tables.document(self.so_far())), self.job)

    def so_far(self) -> list[Result]:
        return [result for one in self._measurements for result in one.results.values()]

    def find(self, name: str) -> tuple[Measurement, Result]:
        found = [
            (one, r)
            for one in self._measurements
            for r in one.results.values()
            if name in (r.name, r.variant)
        ]
        if len(found) != 1:
            known = ", ".join(result.name for result in ([r for _, r in found] or self.so_far()))
            raise InputError(f"{name!r} does not name one row; there are {known}.")
        return found[0]

    def _work(self) -> None:
        try:
            for one in self._measurements:
                self._run(one)
        except Cancelled:
            self._unfinished(self.so_far(), "note", "It was cancelled before this was timed.")
            raise

    def _run(self, one: Measurement) -> None:
        try:
            one.run()
        except EngineError as error:
            self._unfinished(list(one.results.values()), "error", "It was not timed.", error)

    def _unfinished(
        self, results: list[Result], severity: Severity, message: str, why: object = ""
    ) -> None:
        for result in results:
            if result.seconds is None and result.finding is None:
                result.finding = not_checked(message, why, severity=severity)
