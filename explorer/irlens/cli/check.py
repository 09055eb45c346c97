"""`irlens check`: the findings of files, and of each file in a folder."""

import json
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from irlens.api import waiting
from irlens.api.trace import Trace
from irlens.cli import outputs
from irlens.cli.inputs import less, read_arrays, read_stdin
from irlens.inputs import contents, files
from irlens.inputs.files import File, Skipped
from irlens.ir.tensors import Array
from irlens.model.document import Document, Items, Sentence
from irlens.model.errors import EngineError, InputError, Stopped
from irlens.model.finding import (
    SEVERITIES,
    Finding,
    Verdict,
    errors_first,
    fold_notes,
    inert,
    not_checked,
)
from irlens.model.kinds import Kind
from irlens.model.snapshot import FROM_OUTSIDE
from irlens.model.words import plural
from irlens.search.symptoms import Reported
from irlens.state.opening import Input, compiler_for
from irlens.workers import limits, parallel

_FILES_SHOWN = 5
_MOST_OPS_TO_BISECT = 200
_MAY_BE_HIDDEN = (Kind.SYNTAX_UPGRADE, Kind.LEFT_OUT, Kind.LARGE_TAPE)
_NOT_VERIFIED = " Values were not checked; see --verify."


class _Job(NamedTuple):
    name: str
    source: File | Path | InputError
    """A file's content goes with it, since the machine that checks it may not have the file."""
    in_folder: bool = False


class _Given(NamedTuple):
    arguments: list[Array]
    results: list[Array] | None


class _Checked(NamedTuple):
    findings: list[Finding]
    errors: list[str]
    listing: str = ""
    """The compilations of a folder of dumps."""
    was_killed: bool = False
    """Whether something outside ended a compiler."""
    covered: tuple[str, ...] = ()
    verdicts: tuple[Verdict, ...] = ()
    """One for each module that was verified."""
    has_run: bool = False


def check(options: Namespace) -> int:
    compiler_for(options.engine, options.timeout).require()
    hidden = set(options.hide or ())
    if not hidden <= set(_MAY_BE_HIDDEN):
        raise InputError(f"--hide takes {' or '.join(_MAY_BE_HIDDEN)}.")
    skipped: list[Skipped] = []
    jobs = [job for name in options.input for job in _jobs(name, skipped)]
    given = _Given(read_arrays(options.args), read_arrays(options.expect) or None)
    work = partial(_check, options=options, given=given)
    done: dict[int, _Checked] = {}
    with waiting.progress():
        for (number, _), checked in parallel.as_done(work, enumerate(jobs)):
            done[number] = checked
            limits.report(f"Checked {len(done)} of {len(jobs)} files")
    found = [(job.name, finding) for n, job in enumerate(jobs) for finding in done[n].findings]
    found = [(name, f) for name, f in found if f.severity != "note" or f.kind not in hidden]
    unread = [error for number in sorted(done) for error in done[number].errors]
    for error in unread:
        print(inert(f"irlens: {error}"), file=sys.stderr)
    if unread and not found and len(jobs) == 1 and not options.json:
        return 2

    verifies = _verifies(options)
    ran_nothing = verifies and not any(checked.has_run for checked in done.values())
    counts = Counter(finding.severity for _, finding in found)
    on_values = _on_values(found)
    found += [(one.name, _skipped_note(one)) for one in skipped]
    if options.json:
        rows = [{**finding.as_json(), "file": file} for file, finding in found]
        problems = [*unread, *(_skipped_note(one).in_full for one in skipped if one.is_unreadable)]
        more = {"verdict": _verdict(done.values(), bool(problems))} if verifies else {}
        if ran_nothing and not (counts["error"] or problems):
            problems.append("Nothing could be run.")
        more |= {"error": "\n".join(problems)} if problems else {}
        print(json.dumps({"findings": rows, "groups": _groups(found), **more}, indent=2))
    else:
        for checked in (done[number] for number in sorted(done) if done[number].listing):
            print(inert(checked.listing))
        has_folder = skipped or any(job.in_folder for job in jobs)
        print_findings = _print_groups if has_folder else _print_files
        print_findings(found)
        if not counts["error"]:
            for number, job in enumerate(jobs):
                _print_covered(job.name, done[number].covered)
        parts = [plural(counts[severity], severity) for severity in SEVERITIES if counts[severity]]
        if unread:
            parts.append(f"{len(unread)} not read")
        among = f" in {len(jobs)} files" if len(jobs) > 1 else ""
        if skipped:
            among += f"; {len(skipped)} skipped"
        caveat = _NOT_VERIFIED
        if verifies:
            caveat = "" if unread else " Nothing could be run." if ran_nothing else on_values
        print(f"{', '.join(parts) or 'No findings'}{among}.{caveat}")
    if unread or any(one.is_unreadable for one in skipped):
        return 2
    if options.strict and not counts["error"]:
        return 0 if _verdict(done.values(), ran_nothing) == "holds" else 3
    return 1 if counts["error"] else 2 if ran_nothing else 0


def _verifies(options: Namespace) -> bool:
    return bool(options.verify or options.args or options.expect or options.strict)


def _with_pattern(trace: Trace, finding: Finding) -> Finding:
    """A step has some 500 patterns. On a small module it takes about a second to name one."""
    run = trace.state.run
    if finding.severity != "error" or finding.pass_name != "patterns" or finding.inputs is None:
        return finding
    if run.from_dumps or run.stages[0].op_count > _MOST_OPS_TO_BISECT:
        return finding
    with suppress(EngineError, InputError):  # the finding stands without it
        if (found := trace.state.investigation(finding).bisection).patterns:
            return finding.plus(found.words)
    return finding


def _verdict(checked: Iterable[_Checked], has_problems: bool) -> str:
    verdicts = {verdict for one in checked for verdict in one.verdicts}
    if "fails" in verdicts:
        return "fails"
    return "holds" if verdicts == {"holds"} and not has_problems else "unknown"


def _skipped_note(one: Skipped) -> Finding:
    return not_checked(f"Skipped, because {one.why}.", one.name, cause="skipped")


def _print_covered(name: str, covered: tuple[str, ...]) -> None:
    if covered:
        outputs.show(Document(f"Checked in {name}:", [Items(covered)]))


def _on_values(found: list[tuple[str, Finding]]) -> str:
    doubts = (f.severity != "note" or f.kind == Kind.NOT_CHECKED for _, f in found)
    return "" if any(doubts) else " The values of the stages agree."


def _jobs(name: str, skipped: list[Skipped]) -> Iterator[_Job]:
    """What a folder holds that is not opened is added to `skipped`."""
    try:
        if name == "-":
            yield _Job(name, read_stdin())
        elif not Path(name).is_dir():
            yield _Job(name, File(name, files.read(Path(name))[0].data))
        else:
            readable, others = files.read_folder(Path(name))
            separate, unknown = contents.sort_folder(readable)
            skipped += others
            skipped += (Skipped(file.name, "it holds no IR or error message") for file in unknown)
            yield from (_Job(file.name, file, in_folder=True) for file in separate)
            if not separate:
                yield _Job(name, Path(name))
    except InputError as error:
        yield _Job(name, error)


def _check(numbered: tuple[int, _Job], options: Namespace, given: _Given) -> _Checked:
    """A compiler that was killed from outside says nothing about the file, so it is tried again."""
    job = numbered[1]
    checked = _check_once(job, options, given)
    return _check_once(job, options, given) if checked.was_killed else checked


def _was_killed(error: Exception) -> bool:
    return isinstance(error, Stopped) and error.cause in FROM_OUTSIDE


def _check_once(job: _Job, options: Namespace, given: _Given) -> _Checked:
    """Every module and RUN line of an input, unless one was chosen."""
    if isinstance(job.source, InputError):
        return _Checked([], [str(job.source)])
    try:
        opened = Input(job.source, options.timeout, options.trust, options.engine)
    except (InputError, EngineError) as error:
        return _Checked([], [str(error)], was_killed=_was_killed(error))
    findings: list[Finding] = []
    errors: list[str] = []
    covered: list[str] = []
    verdicts: list[Verdict] = []
    killed = has_run = False
    modules = range(len(opened)) if options.module is None else [options.module]
    for module in modules:
        try:
            trace = less(Trace.of(opened.open(module, options.pipeline)), options)
            findings += trace.findings
            if _verifies(options):
                verified = trace.verify(*given.arguments, expect=given.results)
                findings += (_with_pattern(trace, finding) for finding in verified)
                verdicts.append(verified.verdict)
                has_run |= bool(trace.state.verification and trace.state.verification.marks)
                prefix = f"in module {module}, " if len(opened) > 1 else ""
                covered += (prefix + what for what in verified.covered)
            else:
                findings += trace.verified or ()  # a saved trace may hold some
        except (InputError, EngineError) as error:
            killed = killed or _was_killed(error)
            needs_name = job.in_folder and job.name not in str(error)
            errors.append(f"{job.name}: {error}" if needs_name else str(error))
    killed = killed or any(finding.cause == "killed" for finding in findings)
    listing = f"{opened.summary}:{opened.listing}\n" if opened.listing else ""
    return _Checked(
        errors_first(findings),
        list(dict.fromkeys(errors)),
        listing,
        killed,
        tuple(covered),
        tuple(verdicts),
        has_run,
    )


def _groups(found: list[tuple[str, Finding]]) -> list[list[int]]:
    """The positions of findings that have one cause. Errors and the commonest come first."""
    groups: dict[object, list[int]] = {}
    for position, (_, finding) in enumerate(found):
        cause: object = Reported.like(finding)
        if finding.kind.found_by == "reading":
            is_told_apart = finding.op or finding.cause == "did-not-run"
            cause = (
                finding.kind,
                finding.op,
                finding.cause,
                None if is_told_apart else finding.message,
            )
        elif finding.inputs is not None:
            cause = finding.kind, finding.severity, finding.pass_name, finding.op
        groups.setdefault(cause, []).append(position)
    return sorted(
        groups.values(), key=lambda at: (SEVERITIES.index(found[at[0]][1].severity), -len(at))
    )


def _print_files(found: list[tuple[str, Finding]]) -> None:
    for file in dict.fromkeys(file for file, _ in found):
        own = fold_notes(finding for name, finding in found if name == file)
        outputs.show(Document(file, own), Sentence(""))


def _print_groups(found: list[tuple[str, Finding]]) -> None:
    for group in _groups(found):
        names = list(dict.fromkeys(found[position][0] for position in group))
        more = f" and {len(names) - _FILES_SHOWN} more" if len(names) > _FILES_SHOWN else ""
        heading = f"{len(group)} like this in {', '.join(names[:_FILES_SHOWN])}{more}"
        title = heading if len(group) > 1 else names[0]
        outputs.show(Document(title, [found[group[0]][1]]), Sentence(""))
