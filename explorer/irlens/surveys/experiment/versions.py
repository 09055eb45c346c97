"""One input under each installed release of Enzyme: is its fault fixed, or new?"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from irlens.checks.compile import compile_time
from irlens.checks.run import verify
from irlens.engine import enzyme_home
from irlens.engine.compiler import Compiler
from irlens.model.errors import EngineError, InputError
from irlens.model.finding import Finding, errors, errors_first, not_checked
from irlens.record.changes import UseRelease
from irlens.record.run import Run
from irlens.workers import limits

Status = Literal["fails", "passes", "unknown"]


class ReleaseRun(NamedTuple):
    release: str
    status: Status
    """`passes`: it compiles, its last stage ran, and `verify` found no error."""
    findings: list[Finding]
    run: Run | None


def survey(run: Run) -> list[ReleaseRun]:
    """Oldest first."""
    run.require_passes()
    return [_under(release, run) for release in enzyme_home.releases()]


def verdict(releases: Sequence[ReleaseRun], fault: Finding | None = None) -> str:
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


def _status(one: ReleaseRun, fault: Finding | None) -> Status:
    """Another error may hide the one in question."""
    if fault is None:
        return one.status
    if any((other.kind, other.op) == (fault.kind, fault.op) for other in one.findings):
        return "fails"
    return "passes" if one.status == "passes" else "unknown"


def _under(release: str, original: Run) -> ReleaseRun:
    limits.report(f"Compiling with Enzyme {release}")
    try:
        is_own = Compiler.at(release) == original.compiler
        run = original if is_own else original.with_(UseRelease(release))
        found = compile_time.findings(run)
        has_run = False
        if not errors(found):
            done = verify.verify(run)
            found, has_run = [*found, *done.findings], run.stages[-1].base.index in done.marks
    except (EngineError, InputError) as error:
        note = not_checked(f"Enzyme {release} could not be tried.", error)
        return ReleaseRun(release, "unknown", [note], None)
    status: Status = "fails" if errors(found) else "passes" if has_run else "unknown"
    if not run.began or any(finding.cause == "killed" for finding in errors(found)):
        status = "unknown"
    return ReleaseRun(release, status, errors_first(found), run)
