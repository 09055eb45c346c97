"""The compiler that runs pass pipelines, as the rest of irlens sees it."""

import os
import re
import shutil
import sysconfig
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib import metadata
from typing import Any

from irlens.engine import calls, enzyme_home, offer
from irlens.engine.protocol import Event, Logged, Names, Request, SnapshotWritten, TextWritten
from irlens.enzyme import diagnostics, reactant_pipelines, spelling
from irlens.enzyme.jax_pipelines import Recipes
from irlens.ir import generic
from irlens.model.errors import EngineError, InputError, Stopped
from irlens.model.snapshot import MARK_PREFIX, Outcome, Snapshot, Status
from irlens.model.table import Listing
from irlens.pipeline import shardy
from irlens.pipeline.tree import Pass, Pipeline, parse_for_module, passes, unparse
from irlens.workers import folders, limits

_SNAPSHOT = "snapshot-op-locations"
_HANDOVER = MARK_PREFIX + "handover"
_PRETTY = MARK_PREFIX + "pretty"
_PRETTY_LINE = re.compile(rf'^(#loc\d*) = loc\("{_PRETTY}":(\d+):', re.MULTILINE)

OnEvent = Callable[[SnapshotWritten | TextWritten], None]


def snapshot_pass(file: str, tag: str = "") -> Pass:
    """Write the module to `file`, and make each op's line there its location.

    With a tag, that line is added to the op's location instead of replacing it.
    """
    options = f"filename={file} print-op-generic=true print-debuginfo=true"
    return Pass(_SNAPSHOT, f"{options} tag={tag}" if tag else options)


@dataclass(frozen=True)
class Compiler:
    """The compiler in the enzyme-ad wheel or, given a `program`, the user's own opt tool."""

    program: str | None = None
    built: int = 0
    """When the program was last written, so that nothing cached outlives a rebuild."""
    release: str | None = None
    """Of the wheel, if it is not the one in use."""

    @staticmethod
    def at(engine: str | os.PathLike[str]) -> "Compiler":
        """`engine` is a release's number, or a program."""
        if isinstance(engine, str) and enzyme_home.RELEASE.fullmatch(engine):
            if (site := enzyme_home.site(engine)) is None:
                raise InputError(
                    f"Enzyme {engine} is not installed. Run `irlens engine install {engine}`."
                )
            return Compiler() if site == enzyme_home.site() else Compiler(release=engine)
        found = shutil.which(os.path.expanduser(engine))
        if found is None:
            raise InputError(f"The engine {engine} is not a program that can be run.")
        compiler = Compiler(os.path.abspath(found), os.stat(found).st_mtime_ns)
        if complaint := _fault(compiler):
            raise InputError(
                f"The engine {engine} does not work as an MLIR 20+ opt tool: {complaint}"
            )
        return compiler

    def run(
        self,
        text: str,
        pipeline: Pipeline,
        *,
        seconds: float | None = None,
        snapshots: tuple[str, ...] = (),
        text_files: tuple[str, ...] = (),
        want_text: bool = False,
        reserved: tuple[str, ...] = (),
        on_event: OnEvent = lambda _: None,
        constants: Mapping[str, bytes] | None = None,
        short_text: bool = False,
    ) -> Outcome:
        """Run a pipeline. Whatever becomes of the compiler is the Outcome, not an exception."""
        request = Request(
            self._in_its_spelling(text),
            snapshots,
            text_files,
            want_text,
            self.program,
            reserved,
            constants or {},
            short_text,
            self.release,
        )
        seconds = seconds or limits.default_seconds(text)
        if self.is_missing:  # jaxlib can still read and print StableHLO
            return _run("shardy.run", request, pipeline, seconds, on_event)
        stretches = shardy.stretches(pipeline)
        if not any(theirs for theirs, _ in stretches) or self.has_shardy():
            return _run("compiler.run", request, pipeline, seconds, on_event)
        return _run_in_turns(request, stretches, seconds, on_event)

    @property
    def is_missing(self) -> bool:
        return self.program is None and enzyme_home.site(self.release) is None

    @property
    def is_usual(self) -> bool:
        """Whether it is the wheel in use, which has all the passes that irlens counts on."""
        return self == Compiler()

    @property
    def name(self) -> str:
        """For people: the program's path, or the release."""
        return self.program or f"Enzyme {self.versions().get('enzyme-ad', 'not installed')}"

    def offer_install(self) -> None:
        if self.is_missing:
            offer.install_if_wanted()

    def require(self) -> None:
        self.offer_install()
        if self.is_missing:
            raise EngineError(enzyme_home.MISSING)

    def versions(self) -> dict[str, str]:
        """Of the wheel, and of the JAX and the Python that it runs with."""
        if self.is_missing:
            return {}
        site = enzyme_home.site(self.release)
        return {
            "enzyme-ad": os.path.basename(site) if site else metadata.version("enzyme-ad"),
            "jax": metadata.version("jax"),
            "Python": sysconfig.get_python_version(),
        }

    def has_shardy(self) -> bool:
        return self.program is not None and "sdy-close-shardings" in self.names().passes

    def expand(self, element: Pass) -> Pipeline:
        """The passes of one of Shardy's pipelines, less those that only write debug dumps."""
        parts = parse_for_module(_ask("shardy.expand", str(element)))
        return tuple(part for part in parts if str(part) != "sdy-save-module")

    def identity(self) -> str:
        return str(calls.call("compiler.identity", self.program, seconds=120, release=self.release))

    def dotted_names(self, dialects: tuple[str, ...]) -> list[str]:
        job = "compiler.dotted_names", self.program, dialects
        return list(calls.call(*job, seconds=300, release=self.release))

    def capture(
        self, text: str, pipeline: Pipeline = (), seconds: float | None = None
    ) -> tuple[Outcome, SnapshotWritten | None]:
        """Run a pipeline and keep its result in generic form, with `@main` still public."""
        name = MARK_PREFIX + "result"
        pipeline = (*pipeline, snapshot_pass(name))
        events: list[Event] = []
        outcome = self.run(
            text, pipeline, seconds=seconds, snapshots=(name,), on_event=events.append
        )
        return outcome, next((one for one in events if isinstance(one, SnapshotWritten)), None)

    def listing(self, text: str) -> Listing | None:
        """A snapshot in custom form, or None if the compiler cannot read its own output back."""
        events: list[Event] = []
        name = MARK_PREFIX + "lines"
        pipeline = (Pass(_SNAPSHOT, f"filename={_PRETTY}"), snapshot_pass(name))
        outcome = self.run(
            text, pipeline, snapshots=(name,), text_files=(_PRETTY,), on_event=events.append
        )
        printed = [event.text for event in events if isinstance(event, TextWritten)]
        located = [event.snapshot for event in events if isinstance(event, SnapshotWritten)]
        if not located:
            outcome.raise_unless_definite()
            return None
        relocated = located[0].text
        lines = {alias: int(line) - 1 for alias, line in _PRETTY_LINE.findall(relocated)}
        starts: list[int] = []
        for alias, parent in generic.locations(relocated):
            starts.append(lines.get(alias, starts[parent] if starts else 0))
        return Listing(tuple("".join(printed).rstrip("\n").split("\n")), tuple(starts))

    def recipes(self, **switches: object) -> Recipes:
        """`switches` are keyword arguments of Enzyme-JAX's `optimization_passes`."""
        found: Recipes = _ask("compiler.recipes", *switches.items(), release=self.release)
        return found

    def reactant_patterns(
        self, choice: reactant_pipelines.PatternChoice
    ) -> reactant_pipelines.Patterns:
        found: reactant_pipelines.Patterns = _ask("compiler.reactant_patterns", choice)
        return found

    def names(self) -> Names:
        found: Names = _ask("compiler.names", self.program, release=self.release)
        return found

    def _in_its_spelling(self, text: str) -> str:
        if self.is_usual or spelling.ACTIVITY not in text or _reads_todays_activity(self):
            return text
        return spelling.older(text)


def _run(
    job: str, request: Request, pipeline: Pipeline, seconds: float, on_event: OnEvent
) -> Outcome:
    log: list[str] = []
    outcomes: list[Outcome] = []
    snapshot_count = 0

    def receive(event: Event) -> None:
        if isinstance(event, Logged):
            log.append(event.text)
        elif isinstance(event, Outcome):
            outcomes.append(event)
        else:
            nonlocal snapshot_count
            if isinstance(event, SnapshotWritten):
                snapshot_count += 1
            on_event(event)

    try:
        with folders.scratch() as folder:
            whole = replace(request, pipeline=unparse(pipeline), folder=folder)
            calls.call(job, whole, seconds=seconds, on_event=receive, release=request.release)
    except Stopped as stopped:
        return Outcome(stopped.status, "".join(log) + stopped.log, stopped.cause)
    (outcome,) = outcomes
    if request.program and outcome.status == "failed":
        outcome = replace(outcome, status=_why_it_failed("".join(log), pipeline, snapshot_count))
    return replace(outcome, log="".join(log) + outcome.log)


def _run_in_turns(
    request: Request, stretches: list[tuple[bool, Pipeline]], seconds: float, on_event: OnEvent
) -> Outcome:
    """Shardy's passes run in jaxlib. The module goes to and fro in generic form."""
    kept = dict(request.literals)
    for number, (theirs, stretch) in enumerate(stretches, 1):
        files = {p.option("filename") for p in passes(stretch)}
        own = tuple(name for name in request.snapshots if name in files)
        handover = (_HANDOVER,) if number < len(stretches) else ()
        snapshots: list[Snapshot] = []

        def receive(
            event: SnapshotWritten | TextWritten,
            snapshots: list[Snapshot] = snapshots,
            count: int = len(own),
        ) -> None:
            if isinstance(event, SnapshotWritten):
                kept.update(event.literals)
                snapshots.append(event.snapshot)
            if len(snapshots) <= count:
                on_event(event)

        job, program = ("shardy.run", None) if theirs else ("compiler.run", request.program)
        part = replace(request, snapshots=own + handover, handover=_HANDOVER, program=program)
        outcome = _run(job, part, (*stretch, *map(snapshot_pass, handover)), seconds, receive)
        if outcome.status != "ok" or not handover:
            break
        fingerprint = snapshots[-2].fingerprint if own else request.fingerprint
        request = replace(request, text=snapshots[-1].text, literals=kept, fingerprint=fingerprint)
    if number > 1 and outcome.status == "bad-module":
        return replace(outcome, status="failed")
    return outcome


@cache
def _fault(compiler: Compiler) -> str:
    outcome, captured = compiler.capture("module {}", seconds=30)
    return "" if captured else diagnostics.last_words(outcome.log) or "it wrote no snapshot."


def _why_it_failed(log: str, pipeline: Pipeline, snapshot_count: int) -> Status:
    """An opt tool exits with 1 for any failure."""
    if re.search(r"PassPipeline Parser|failed to add `|Can't add pass", log):
        return "bad-pipeline"
    opens_with_snapshot = not pipeline or str(pipeline[0]).startswith(_SNAPSHOT)
    return "bad-module" if opens_with_snapshot and not snapshot_count else "failed"


@cache
def _reads_todays_activity(compiler: Compiler) -> bool:
    request = Request(spelling.PROBE, program=compiler.program, release=compiler.release)
    older = replace(request, text=spelling.older(spelling.PROBE))
    outcomes = [_run("compiler.run", one, (), 60, lambda _: None) for one in (request, older)]
    for outcome in outcomes:
        outcome.raise_unless_definite()
    return outcomes[0].status == "ok" or outcomes[1].status != "ok"


@cache
def _ask(job: str, *arguments: object, release: str | None = None) -> Any:
    return calls.call(job, *arguments, seconds=120, release=release)
