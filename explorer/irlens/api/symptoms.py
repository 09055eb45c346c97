"""Symptoms to bisect that compare a trace with another."""

from irlens.api.stage import Stage
from irlens.api.trace import Trace
from irlens.model.errors import InputError
from irlens.record.stage import StageRecord
from irlens.search import regressions
from irlens.search.case import Symptom


def slower_than(other: Trace | Stage) -> Symptom:
    """The final stage takes longer to run than the other's, beyond noise."""
    return regressions.Slower(_final(other))


def more_of(op: str, than: Trace | Stage) -> Symptom:
    """The final stage has more ops of this name than the other's."""
    return regressions.MoreOf(_final(than), op)


def _final(other: Trace | Stage) -> StageRecord:
    if not isinstance(other, Trace | Stage):
        raise InputError(
            f"A trace is compared with a trace or a stage, not a {type(other).__name__}."
        )
    return (other["final"] if isinstance(other, Trace) else other).record
