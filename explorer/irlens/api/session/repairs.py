"""Repair: the work behind that button, and what it gave."""

from irlens.api.repair import Change
from irlens.api.session import answers
from irlens.api.trace import Trace
from irlens.model.finding import Finding
from irlens.render.colouring import painted

_MOST_LINES = 400


def repair(trace: Trace) -> answers.Repaired:
    """With the bound that the user last gave in Python. All that takes time is done here."""
    done = trace.repair(max_steps=trace._repair._settings.max_steps if trace._repair else None)
    return answers.Repaired(
        verdict=done._verdict(),
        tone=done._tone(),
        remarks=done._remarks(),
        changes=list(map(_change, done.changes)),
        lists=[(title, list(map(_finding, found))) for title, found in done._lists()],
        covered=done._covered(),
        python=done._in_python(),
    )


def _finding(finding: Finding) -> answers.Json:
    return {"kind": finding.kind, "severity": finding.severity, "message": finding.message}


def _change(change: Change) -> answers.Json:
    lines = change.diff._lines()
    diff = [painted(sign, text) for sign, text in lines[:_MOST_LINES]]
    return {**change._in_words(), "diff": diff, "more": len(lines) - len(diff)}
