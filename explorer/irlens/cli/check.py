"""`irlens check`: the findings of files, and of each file in a folder."""

import json
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from irlens.api import waiting
from irlens.api.opening import Input, compiler_for
from irlens.cli.inputs import read_arrays
from irlens.enzyme.diagnostics import gist
from irlens.inputs import contents, files
from irlens.inputs.files import Budget, File
from irlens.ir.tensors import Array
from irlens.model.errors import EngineError, InputError
from irlens.model.finding import SEVERITIES, Finding, errors_first, fold_notes, inert
from irlens.render import terminal
from irlens.search.symptoms import Reported
from irlens.workers import limits, parallel

_FILES_SHOWN = 5
_NOT_VERIFIED = " Values were not checked; see --verify."


class _Job(NamedTuple):
    name: str
    source: File | Path | InputError
    """A file's content goes with it, since the machine that checks it may not have the file."""
    in_folder: bool = False


class _Checked(NamedTuple):
    findings: list[Finding]
    errors: list[str]
    listing: str = ""
    """The compilations of a folder of dumps."""


def check(options: Namespace) -> int:
    compiler_for(options.engine, options.timeout).require()
    jobs = [job for name in options.input for job in _jobs(name)]
    work = partial(_check, options=options, arrays=read_arrays(options.args))
    done: dict[int, _Checked] = {}
    with waiting.progress():
        for (number, _), checked in parallel.as_done(work, enumerate(jobs)):
            done[number] = checked
            limits.report(f"Checked {len(done)} of {len(jobs)} files")
    found = [(job.name, finding) for n, job in enumerate(jobs) for finding in done[n].findings]
    unread = [error for number in sorted(done) for error in done[number].errors]
    for error in unread:
        print(inert(f"irlens: {error}"), file=sys.stderr)
    if unread and not found and len(jobs) == 1 and not options.json:
        return 2

    counts = Counter(finding.severity for _, finding in found)
    if options.json:
        rows = [{**finding.as_json(), "file": file} for file, finding in found]
        print(json.dumps({"findings": rows, "groups": _groups(found)}, indent=2))
    else:
        for checked in (done[number] for number in sorted(done) if done[number].listing):
            print(inert(checked.listing))
        (_print_groups if any(job.in_folder for job in jobs) else _print_files)(found)
        parts = [f"{counts[s]} {s}{'s' * (counts[s] > 1)}" for s in SEVERITIES if counts[s]]
        parts += [f"{len(unread)} not read"] * bool(unread)
        among = f" in {len(jobs)} files" * (len(jobs) > 1)
        caveat = (
            _on_values(found) * (not unread) if options.verify or options.args else _NOT_VERIFIED
        )
        print(f"{', '.join(parts) or 'No findings'}{among}.{caveat}")
    return 2 if unread else int(counts["error"] > 0)


def _on_values(found: list[tuple[str, Finding]]) -> str:
    doubts = (f.severity != "note" or f.kind == "not-checked" for _, f in found)
    return "" if any(doubts) else " The values of the stages agree."


def _jobs(name: str) -> Iterator[_Job]:
    try:
        if name == "-":
            yield _Job(name, File("<stdin>", Budget("<stdin>").read(sys.stdin.buffer)))
        elif not Path(name).is_dir():
            yield _Job(name, File(name, files.read(Path(name))[0].data))
        elif separate := contents.separate_inputs(files.read(Path(name))):
            yield from (_Job(file.name, file, in_folder=True) for file in separate)
        else:
            yield _Job(name, Path(name))
    except InputError as error:
        yield _Job(name, error)


def _check(numbered: tuple[int, _Job], options: Namespace, arrays: list[Array]) -> _Checked:
    """A compiler that was killed from outside says nothing about the file, so it is tried again."""
    job = numbered[1]
    checked = _check_once(job, options, arrays)
    said = [*checked.errors, *(finding.message for finding in checked.findings)]
    killed = any("killed from outside" in words or "SIGKILL" in words for words in said)
    return _check_once(job, options, arrays) if killed else checked


def _check_once(job: _Job, options: Namespace, arrays: list[Array]) -> _Checked:
    """Every module and RUN line of an input, unless one was chosen."""
    if isinstance(job.source, InputError):
        return _Checked([], [str(job.source)])
    try:
        opened = Input(job.source, options.timeout, options.trust, options.engine)
    except (InputError, EngineError) as error:
        return _Checked([], [str(error)])
    findings: list[Finding] = []
    errors: list[str] = []
    for module in range(len(opened)) if options.module is None else [options.module]:
        try:
            trace = opened.open(module, options.pipeline)
            findings += trace.findings
            if options.verify or options.args:
                findings += trace.verify(*arrays)
        except (InputError, EngineError) as error:
            errors.append(
                str(error)
                if job.name in str(error) or not job.in_folder
                else f"{job.name}: {error}"
            )
    listing = f"{opened.summary}:{opened.listing}\n" if opened.listing else ""
    return _Checked(errors_first(dict.fromkeys(findings)), list(dict.fromkeys(errors)), listing)


def _groups(found: list[tuple[str, Finding]]) -> list[list[int]]:
    """The positions of findings that have one cause. Errors and the commonest come first."""
    groups: dict[object, list[int]] = {}
    for position, (_, finding) in enumerate(found):
        cause: object = Reported.like(finding)
        if finding.kind in ("left-out", "not-checked", "syntax-upgrade"):
            cause = finding.kind, gist(finding.message.partition(" at ")[0].partition(": ")[0])
        elif finding.inputs is not None:
            cause = finding.kind, finding.severity, finding.pass_name, finding.op
        groups.setdefault(cause, []).append(position)
    return sorted(
        groups.values(), key=lambda at: (SEVERITIES.index(found[at[0]][1].severity), -len(at))
    )


def _print_files(found: list[tuple[str, Finding]]) -> None:
    for file in dict.fromkeys(file for file, _ in found):
        own = fold_notes(finding for name, finding in found if name == file)
        print(terminal.paint(file, "bold"), *map(terminal.finding, own), "", sep="\n")


def _print_groups(found: list[tuple[str, Finding]]) -> None:
    for group in _groups(found):
        names = list(dict.fromkeys(found[position][0] for position in group))
        more = f" and {len(names) - _FILES_SHOWN} more" * (len(names) > _FILES_SHOWN)
        heading = f"{len(group)} like this in {', '.join(names[:_FILES_SHOWN])}{more}"
        print(terminal.paint(heading if len(group) > 1 else names[0], "bold"))
        print(terminal.finding(found[group[0]][1]), end="\n\n")
