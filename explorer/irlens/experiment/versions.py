"""One input under each installed release of Enzyme: is its fault fixed, or new?"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal, NamedTuple

from irlens.checks.compile import compile_time
from irlens.checks.run import verify
from irlens.engine import enzyme_home
from irlens.engine.compiler import Compiler
from irlens.enzyme import jax_pipelines
from irlens.inputs import pipelines
from irlens.model.errors import EngineError, InputError
from irlens.model.finding import Finding, errors_first
from irlens.record.run import Run
from irlens.record.starting import start
from irlens.workers import limits

Status = Literal["fails", "passes", "unknown"]


class Release(NamedTuple):
    release: str
    status: Status
    """`passes`: it compiles, its last stage ran, and `verify` found no error."""
    findings: list[Finding]
    run: Run | None


def survey(run: Run) -> list[Release]:
    """Oldest first."""
    run.compiler.require()
    if run.from_dumps:
        raise InputError(
            "These stages were read from dumps; give a pipeline, so that it can be run."
        )
    return [_under(release, run) for release in enzyme_home.releases()]


def verdict(releases: Sequence[Release], fault: Finding | None = None) -> str:
    """About one fault, else about any error."""
    statuses = {one.release: _status(one, fault) for one in releases}
    known = [(name, status) for name, status in statuses.items() if status != "unknown"]
    sentences = []
    if failing := [name for name, status in known if status == "fails"]:
        sentences.append(f"It fails in {', '.join(failing)}.")
    elif known:
        sentences.append(f"It passes in {', '.join(name for name, _ in known)}.")
    for (before, was), (name, status) in pairwise(known):
        if status != was:
            new = f"The fault is new in {name}: {before} passes."
            sentences.append(new if status == "fails" else f"It is fixed in {name}.")
    if unknown := [name for name, status in statuses.items() if status == "unknown"]:
        sentences.append(f"Of {', '.join(unknown)} irlens could not tell.")
    if len(releases) < 2:
        sentences.append("No other release is installed; `irlens engine install VERSION` adds one.")
    return " ".join(sentences)


def _status(one: Release, fault: Finding | None) -> Status:
    """Another error may hide the one in question."""
    if fault is None:
        return one.status
    if any((other.kind, other.op) == (fault.kind, fault.op) for other in one.findings):
        return "fails"
    return "passes" if one.status == "passes" else "unknown"


def _under(release: str, original: Run) -> Release:
    limits.report(f"Compiling with Enzyme {release}")
    try:
        compiler = Compiler.at(release)
        run = original if compiler == original.compiler else _again(original, compiler)
        found = compile_time.findings(run)
        has_run = False
        if not any(finding.severity == "error" for finding in found):
            done = verify.verify(run)
            found, has_run = [*found, *done.findings], run.stages[-1].base.index in done.marks
    except (EngineError, InputError) as error:
        note = Finding("not-checked", "note", f"Enzyme {release} could not be tried. {error}")
        return Release(release, "unknown", [note], None)
    errors = [finding for finding in found if finding.severity == "error"]
    status: Status = "fails" if errors else "passes" if has_run else "unknown"
    if not run.began or any(finding.cause == "killed" for finding in errors):
        status = "unknown"
    return Release(release, status, errors_first(dict.fromkeys(found)), run)


def _again(original: Run, compiler: Compiler) -> Run:
    """A named pipeline is each release's own. Another loses what the release does not have."""
    program = original.program
    own = (n for n in jax_pipelines.NAMES if _is_named(n, program.pipeline, original.compiler))
    name = next(own, None)
    resolved = pipelines.resolve(name or program.pipeline, compiler, from_file=name is None)
    traced = program.traced and replace(program.traced, whole=None)
    program = replace(
        program, pipeline=resolved.text, notes=resolved.notes, failed_before=None, traced=traced
    )
    return start(program, compiler, original.seconds)


def _is_named(name: str, pipeline: str, compiler: Compiler) -> bool:
    return pipelines.resolve(name, compiler).text == pipeline
