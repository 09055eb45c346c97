"""Give a finding from an error message its place in the user's code."""

from dataclasses import replace
from pathlib import PureWindowsPath

from irlens.checks import blame
from irlens.inputs.error_text.error_report import ErrorReport
from irlens.model.finding import Finding
from irlens.model.frames import Owner, owner, user_frame
from irlens.model.table import Frame


def placed(
    found: Finding, report: ErrorReport, own: Frame | None, line: int, did: str = "compiled it"
) -> Finding:
    """At the op's own line, else at the call that failed, else in the paste."""
    caller = user_frame(report.callers)
    if caller and owner(caller.file) == Owner.PROBABLY_USER:
        # With the folders cut off, Reactant's files look like the user's. The outermost is theirs.
        caller = user_frame(reversed(report.callers))
    if caller and not own:
        found = found.plus(f"{label(caller)} is the call that {did}; the op's line is not given.")
    place = own or caller or Frame(report.file, line)
    detail = blame.shortened(found.detail)
    return replace(found, source=f"{place.file}:{place.line}", detail=detail)


def label(frame: Frame) -> str:
    return f"{PureWindowsPath(frame.file).name}:{frame.line}"  # which splits at either slash
