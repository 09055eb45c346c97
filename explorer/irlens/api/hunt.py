"""Look for the compilers' faults in random programs."""

import math
import os
from collections.abc import Iterator
from contextvars import copy_context
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from irlens.api import waiting
from irlens.api.blame import Blame
from irlens.api.shown import Shown
from irlens.api.trace import Trace
from irlens.checks.run.verify import Verification
from irlens.inputs import pipelines
from irlens.inputs.files import File
from irlens.model.document import Columns, Document, Items, Sentence
from irlens.model.errors import Cancelled, EngineError, InputError
from irlens.model.finding import Finding, errors
from irlens.model.words import plural
from irlens.pipeline import steps, tree
from irlens.record.lazy import lazy
from irlens.render.writers.text import plain
from irlens.report import folder as report_folder
from irlens.report import hunt_folder, lit
from irlens.report.bundle import sentence
from irlens.report.script import Files
from irlens.state.near import excerpts_of
from irlens.state.opening import Engine, Input, compiler_for
from irlens.surveys.hunt import causes, specimen, varying
from irlens.surveys.hunt.causes import Caught, Cause
from irlens.surveys.hunt.hunting import Search
from irlens.workers import limits, parallel
from irlens.workers.job import Job, explain

if TYPE_CHECKING:
    from irlens.api.showing import HuntView


def hunt(
    seconds: float = 60,
    seed: int = 0,
    ad: str | None = None,
    pipeline: str | None = None,
    engine: Engine = None,
    *,
    near: str | os.PathLike[str] | None = None,
    folder: str | os.PathLike[str] | None = None,
) -> "Hunt":
    """Try random programs for so many `seconds`, and name the cause of each fault.

    `ad` is "none", "reverse", "forward" or "batch"; by default all take turns. With `near`, which
    is a module or a folder of them, the programs are variations of its parts. With `folder`, each
    cause gets a report there after the search, and those that it already holds are passed over.
    """
    if not (isinstance(seconds, int | float) and 0 < seconds < math.inf):
        raise InputError(f"seconds must be a positive number, not {seconds!r}.")
    if not isinstance(seed, int):
        raise InputError(f"seed must be an integer, not {seed!r}.")
    compiler = compiler_for(engine, None)
    compiler.require()
    passes = steps.split(tree.parse(pipelines.resolve(pipeline or "all", compiler).text))
    search = Search(compiler, passes, cast(specimen.Mode | None, ad), seed, lit.header)
    if near is not None:
        with waiting.progress():
            search.make = varying.Variations(excerpts_of(near, engine))
    return Hunt(search, seconds, engine, None if folder is None else Path(folder))


class HuntFault(Shown):
    """One cause, with the first program that showed it."""

    def __init__(self, cause: Cause, program: str, engine: Engine) -> None:
        self._cause, self._program, self._engine = cause, program, engine
        self.name = cause.name
        """Of its folder: the pattern, or else the pass, op and kind."""
        self.guilty = cause.guilty
        """The pattern, or else the pass, in words."""
        self.kind = cause.kind
        """Of its finding."""
        self.pass_name = cause.pass_name
        """The guilty pass, or `xla` or `interpreter`."""
        self.pattern = cause.pattern
        """The guilty pattern, as in a Blame."""
        self.op = cause.op
        """The name of the guilty op."""
        self.summary = cause.summary
        """The cause in sentences."""
        self.releases = list(cause.releases)
        """Those that show it, oldest first, if several are installed."""
        self.count = 1
        """How many programs led to it. A pattern is left out once it is found, so few do."""
        self.folder: Path | None = None
        """Where its report goes."""

    @lazy
    def trace(self) -> Trace:
        """Of the program as it was generated, with its inputs."""
        file = File(causes.FILE, self._program.encode())
        return Trace.of(Input(file, causes.SECONDS, engine=self._engine).open())

    @lazy
    def finding(self) -> Finding:
        """As compiling or `verify` gives it."""
        state = self.trace.state
        with waiting.progress():
            if state.first_error() is None:  # the interpreter's, which `verify` only overrules
                state.take_in(Verification(errors(causes.findings(state.run))), is_usual=False)
            found = state.first_error()
        if found is None:
            raise EngineError(f"The fault {self.name} did not show again.")
        return found

    @property
    def blame(self) -> Blame:
        """As `bisect` gives it."""
        return self.trace.bisect(self.finding)

    def __reduce__(self) -> tuple[Any, ...]:
        """It goes to a cluster without its trace."""
        return HuntFault, (self._cause, self._program, self._engine)

    def document(self) -> Document:
        return Document("", [Sentence(self.summary, label=self.kind)])


class Hunt:
    """A hunt, which runs in the background. Iteration gives each HuntFault as it is found."""

    def __init__(self, search: Search, seconds: float, engine: Engine, folder: Path | None) -> None:
        self._search, self._seconds, self._engine, self._folder = search, seconds, engine, folder
        self.so_far: list[HuntFault] = []
        """The faults that are known now."""
        self._problems: list[str] = []
        self._earlier = hunt_folder.opened(folder) if folder else {}
        for own, cause in self._earlier.items():
            if not hunt_folder.is_reported(own):
                self._add(cause, (own / causes.FILE).read_text(encoding="utf-8"), own)
        self._known = len(self._earlier) - len(self.so_far)
        self.job = Job(self._work).start(context=copy_context())

    def __iter__(self) -> Iterator[HuntFault]:
        given = 0
        while self._wait(given + 1):
            yield self.so_far[given]
            given += 1

    def __len__(self) -> int:
        return len(self.faults)

    def __getitem__(self, number: int) -> HuntFault:
        return self.faults[number]

    @property
    def faults(self) -> list[HuntFault]:
        """All of them, once the hunt has ended."""
        self._wait(math.inf)
        return list(self.so_far)

    def cancel(self) -> None:
        """Stop, and keep what was found."""
        self.job.cancel()
        self.job.wait()

    def as_json(self) -> dict[str, Any]:
        """What `irlens hunt --json` prints, as it stands now."""
        keys = ("kind", "pass_name", "pattern", "op", "count", "releases")
        faults = [
            {key: getattr(fault, key) for key in keys}
            | {"folder": fault.folder and str(fault.folder)}
            for fault in self.so_far
        ]
        search = self._search
        counts = {"patterns": len(search.patterns), "patterns_fired": len(search.fired)}
        return {"programs": search.programs, **counts, "faults": faults, "problems": self.remarks}

    @property
    def headline(self) -> str:
        """The programs, patterns and causes so far."""
        new = "new cause" if self._known else "cause"
        found = plural(len(self.so_far), new) if self.so_far else f"no {new}"
        known = f", and {self._known} known" if self._known else ""
        search = self._search
        fired = f"{len(search.fired)} of {plural(len(search.patterns), 'pattern')} fired"
        return f"{plural(search.programs, 'program')}, {fired}, {found}{known}"

    @property
    def remarks(self) -> list[str]:
        """What went wrong in the hunt itself."""
        said = self._search.unexamined
        unjudged = (
            [f"{plural(len(said), 'suspect')} could not be judged. {said[0]}"] if said else []
        )
        return [*unjudged, *self._problems]

    def widget(self) -> "HuntView":
        """The table, for a notebook."""
        from irlens.api.showing import HuntView

        return HuntView(self)

    def document(self) -> Document:
        """As it stands now."""
        width = 4 if any(fault.releases for fault in self.so_far) else 3
        rows = [(f.guilty, f.kind, f.op or "", ", ".join(f.releases))[:width] for f in self.so_far]
        table = Columns(("cause", "kind", "op", "shows in")[:width], rows) if rows else None
        remarks = Items(self.remarks) if self.remarks else None
        return Document("", [table, Sentence(f"{self.headline}."), remarks])

    def __repr__(self) -> str:
        self._wait(math.inf)
        return plain(self.document())

    def _ipython_display_(self) -> None:
        self.widget().show(lambda: plain(self.document()), self.job)

    def _wait(self, count: float) -> bool:
        """Whether there are so many faults, once there are or the hunt has ended."""
        try:
            with waiting.progress():
                while len(self.so_far) < count and not self.job.wait(0.1):
                    limits.report(f"{self.job.activity}. {self.headline}")
        except KeyboardInterrupt:
            self.cancel()
            raise
        if self.job.error and len(self.so_far) < count:
            raise self.job.error
        return len(self.so_far) >= count

    def _work(self) -> None:
        self._search.run(self._seconds, self._earlier.values(), self._take)
        due = [fault for fault in self.so_far if fault.folder]
        limits.report(f"Writing {plural(len(due), 'report')}")
        for done, (fault, (files, problem)) in enumerate(parallel.as_done(_report, due), 1):
            if files and fault.folder:
                report_folder.write(files, fault.folder, overwrite=True)
            self._problems += [f"{fault.name}: {problem}"] if problem else []
            limits.report(f"Wrote {done} of {plural(len(due), 'report')}")

    def _take(self, caught: Caught, same: Cause | None) -> None:
        cause, program = caught
        if same is None:
            self._add(
                cause, program, self._folder and hunt_folder.keep(self._folder, cause, program)
            )
        for fault in self.so_far:
            fault.count += same is not None and fault.name == same.name

    def _add(self, cause: Cause, program: str, folder: Path | None) -> None:
        fault = HuntFault(cause, program, self._engine)
        fault.folder = folder
        self.so_far.append(fault)


def _report(fault: HuntFault) -> tuple[Files, str]:
    """Its files, and what is wrong with it. This may run on another machine."""
    from irlens.api.showing import page_html

    try:
        trace = fault.trace
        made = trace.state.report(fault.finding, partial(page_html, trace), False)
    except Cancelled:
        raise
    except Exception as error:  # noqa: BLE001 (the other reports are still to be written)
        return {}, f"No report was written. {explain(error)}"
    return made.files, "" if made.reproduced else sentence(made.reproduced)
