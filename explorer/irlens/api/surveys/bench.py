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
from irlens.api.opening import Engine, compiler_for
from irlens.api.trace import Trace
from irlens.benchmark import entries, exports, measuring, text
from irlens.benchmark import variants as named_variants
from irlens.benchmark.measuring import Measurement, Result, Settings
from irlens.engine import runtimes
from irlens.model.errors import Cancelled, EngineError, InputError
from irlens.model.finding import Finding, Severity
from irlens.record import saving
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
    function. `seconds` is spent on timing each.
    """
    settings = settings_for(engine, backend, timeout, seconds)
    if isinstance(f, Trace):
        return Bench([entries.of_module(f._run, variants, settings.compiler, args)], settings)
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
) -> Settings:
    if not (isinstance(seconds, int | float) and 0 <= seconds < math.inf):
        raise InputError(f"seconds must be a number of seconds, not {seconds!r}.")
    return Settings(compiler_for(engine, timeout), runtimes.platform(backend), timeout, seconds)


class Bench:
    """The work goes on in the background; whatever needs its end waits for it."""

    def __init__(self, groups: Sequence[entries.VariantGroup], settings: Settings) -> None:
        self._settings = settings
        self._job = Job(self._work, "Waiting for another comparison")
        self._measurements = [Measurement(group, settings, self._job.announce) for group in groups]
        self._traces: dict[str, Trace] = {}
        self._job.start(_one_at_a_time, copy_context())

    @property
    def rows(self) -> list[Result]:
        try:
            with waiting.progress():
                while not self._job.wait(0.1):
                    limits.report(self._job.activity)
        except KeyboardInterrupt:
            self._job.cancel()
            raise
        if self._job.error:
            raise self._job.error
        return self._so_far()

    def __iter__(self) -> Iterator[Result]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, name: str) -> Result:
        """By a variant's name, or by a row's whole name."""
        _ = self.rows
        return self._find(name)[1]

    def trace(self, name: str) -> Trace:
        one, result = self._find(name)
        if result.name not in self._traces:
            program = one.group.programs[result.variant]
            self._traces[result.name] = Trace(measuring.start(one.group, program, self._settings))
        return self._traces[result.name]

    def diff(self, a: str, b: str) -> Diff:
        """Of two variants' final modules."""
        return self.trace(a).diff("final", self.trace(b)["final"])

    def op_changes(self, a: str, b: str) -> dict[str, int]:
        """How many more ops of each kind the second variant ends with, the largest change first."""
        counts = Counter(self.trace(b)["final"]._record.counts)
        counts.subtract(self.trace(a)["final"]._record.counts)
        return dict(sorted(((k, n) for k, n in counts.items() if n), key=lambda kn: -abs(kn[1])))

    def save(self, path: str | os.PathLike[str]) -> None:
        """As CSV if the name ends in .csv, else as github-action-benchmark's JSON."""
        saving.write(Path(path), exports.as_text(self.rows, Path(path).suffix.lower()))

    def widget(self) -> "BenchView":
        from irlens.api.showing import BenchView

        return BenchView(self)

    def __repr__(self) -> str:
        return text.table(self.rows)

    def _ipython_display_(self) -> None:
        self.widget().show(lambda: text.table(self._so_far()), self._job)

    def _so_far(self) -> list[Result]:
        return [result for one in self._measurements for result in one.results.values()]

    def _find(self, name: str) -> tuple[Measurement, Result]:
        found = [
            (one, r)
            for one in self._measurements
            for r in one.results.values()
            if name in (r.name, r.variant)
        ]
        if len(found) != 1:
            known = ", ".join(result.name for result in ([r for _, r in found] or self._so_far()))
            raise InputError(f"{name!r} does not name one row; there are {known}.")
        return found[0]

    def _work(self) -> None:
        try:
            for one in self._measurements:
                self._run(one)
        except Cancelled:
            self._unfinished(self._so_far(), "note", "It was cancelled before this was timed.")
            raise

    def _run(self, one: Measurement) -> None:
        try:
            one.run()
        except EngineError as error:
            self._unfinished(list(one.results.values()), "error", f"It was not timed. {error}")

    def _unfinished(self, results: list[Result], severity: Severity, why: str) -> None:
        for result in results:
            if result.seconds is None and result.finding is None:
                result.finding = Finding("not-checked", severity, why)
