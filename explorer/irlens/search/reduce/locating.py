"""Find the op of a failure that has no location, as the one that reducing cannot take away."""

from dataclasses import replace

from irlens.checks import blame
from irlens.model.kinds import Kind
from irlens.model.words import listed
from irlens.record import sources
from irlens.search import symptoms
from irlens.search.bisect import Bisection
from irlens.search.reduce import guilty
from irlens.search.reduce.reducer import Reduced
from irlens.search.run_symptoms import INTERPRETER

SECONDS = 60.0
_FAILURES = (Kind.CRASH, Kind.PASS_FAILURE, Kind.INVALID_IR)
_MOST_OPS = 4


def is_needed(found: Bisection) -> bool:
    fails = isinstance(found.symptom, symptoms.Reported) and found.symptom.kind in _FAILURES
    return (
        (fails or found.pass_name == INTERPRETER)
        and found.op is None
        and found.pass_name is not None
    )


def located(found: Bisection, reduced: Reduced) -> Bisection:
    """With the op and its line, if the ops that are left end in one."""
    lead = f"{found.words} The compiler names no op"
    if found.pass_name == INTERPRETER:
        lead = f"{found.words} That names no op"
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
