"""Find the op of a failure that has no location, as the one that reducing cannot take away."""

from dataclasses import replace

from irlens.checks import blame
from irlens.model.kinds import Kind
from irlens.model.words import listed
from irlens.record import sources
from irlens.search import symptoms
from irlens.search.bisect import Bisection
from irlens.search.case import Case
from irlens.search.reduce import guilty, reducer
from irlens.search.reduce.reducer import Reduced
from irlens.workers import limits

SECONDS = 60.0
_FAILURES = (Kind.CRASH, Kind.PASS_FAILURE, Kind.INVALID_IR)
_MOST_OPS = 4


def is_needed(found: Bisection) -> bool:
    symptom = found.symptom
    if symptom is None or found.pass_name is None or found.op is not None:
        return False
    fails = isinstance(symptom, symptoms.Reported) and symptom.kind in _FAILURES
    return fails or not symptom.involves_enzyme


def reduce_and_locate(
    found: Bisection, seconds: float, start: Case | None = None
) -> tuple[Reduced, Bisection]:
    """The bisection gains an op and its line if it lacks them, and what is left ends in one op."""
    reduced = reducer.reduce(found, seconds, start)
    with limits.shielded():
        return reduced, _located(found, reduced) if is_needed(found) else found


def _located(found: Bisection, reduced: Reduced) -> Bisection:
    who = "The compiler" if isinstance(found.symptom, symptoms.Reported) else "That"
    lead = f"{found.words} {who} names no op"
    if not reduced.finished:
        return replace(found, words=f"{lead}, and reducing had not ended; reduce goes on with it.")
    stage = reduced.case.with_steps([]).run().stages[0]
    ops = guilty.left_in(stage.table)
    if not 0 < len(ops) <= _MOST_OPS:
        return replace(found, words=f"{lead}, and reducing leaves {len(ops) or 'none'}.")
    left = listed([blame.subject(stage, op) for op in ops])
    words = f"{lead}; reduced as far as it fails alike, the module has only {left}."
    if (op := guilty.last_reader(stage.table, ops)) is None:
        return replace(found, words=words)
    source = sources.source(stage, op)
    name = stage.table.ops[op].name
    return replace(found, words=words, op=name, source=str(source) if source else None)
