"""The one rewrite of some guilty patterns at which a symptom first shows."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from irlens.ir import symbols
from irlens.model import halving
from irlens.model.errors import EngineError
from irlens.model.snapshot import Snapshot
from irlens.model.table import NONE
from irlens.pipeline import steps
from irlens.pipeline.steps import Step
from irlens.record import rewrites, scripts
from irlens.record.comparison import Comparison
from irlens.record.stage import StageRecord
from irlens.search import symptoms
from irlens.search.case import Case, Symptom
from irlens.search.scope import Scope


class GuiltyRewrite(NamedTuple):
    """Each part is None if it was not found."""

    comparison: Comparison | None = None
    pattern: str | None = None
    """The name of the one that made it, if there were several."""
    nearest: Case | None = None
    """The module just before it, if that pattern alone shows the symptom there."""


def find(scope: Scope, patterns: list[str], symptom: Symptom) -> GuiltyRewrite:
    """The scope's step has to be its first."""
    test = symptom.roughly()
    is_the_steps_own = isinstance(symptom, symptoms.Reported) and not scope.tail
    if is_the_steps_own and not scope.with_patterns(patterns).run().final:
        test = symptoms.Fails()  # its words may come long after the rewrite that broke the module
    base = replace(scope.case, baseline=scope.case.program.text)
    base = base.with_steps([Step("patterns", scripts.SCRIPTED), *scope.tail])

    def shows(text: str) -> bool:
        return test.seen_in(base.with_text(text)) is not None

    sweeps = rewrites.sweeps(scope.stage, patterns)
    sweep = next((s for s in sweeps if shows(s.text(s.script.rewrites))), None)
    if sweep is None:
        return GuiltyRewrite()
    high = 1
    while high < sweep.script.rewrites and not shows(sweep.text(high)):
        high = min(4 * high, sweep.script.rewrites)
    number = halving.boundary(lambda n: shows(sweep.text(n)), high // 4, high)

    before, after = sweep.after(number - 1), sweep.after(number)
    if before is None:
        return GuiltyRewrite()
    found = GuiltyRewrite(_comparison(scope.stage, before, after) if after else None)
    fresh = before is scope.stage.base.snapshot
    start = scope.stage if fresh else rewrites.as_run(scope.stage, [before]).stages[0]
    alone = (p for p in patterns if shows(scripts.Script([p], sweep.script.rewrites).into(start)))
    if len(patterns) > 1 and (guilty := next(chain(alone, _first_firing(sweep, number)), None)):
        found = found._replace(pattern=steps.pattern_name(guilty))
        step = steps.with_patterns(scope.step, [guilty])
        nearest = Case.at(start, [step, *scope.tail], scope.case.inputs)
        with suppress(EngineError):  # reducing can do without it
            found = found._replace(nearest=symptom.seen_in(nearest))
    return found


def of_cycle(stage: StageRecord, patterns: list[str]) -> Comparison | None:
    """One of the rewrites that these patterns make for ever."""
    for sweep in rewrites.sweeps(stage, patterns):
        # A cycle shows within a sweep that never ends, or as a sweep that ends where it began.
        number = 1 if rewrites.same(sweep.after(0), sweep.end) else sweep.script.rewrites
        before, after = sweep.after(number - 1), sweep.after(number)
        if before and after and not rewrites.same(before, after):
            return _comparison(stage, before, after)
    return None


def root(rewrite: Comparison, expected: str | None) -> int:
    """The op at the root of a rewrite. Those that fed it may have gone with it."""
    ops, match = rewrite.old.table.ops, rewrite.match
    touched = [
        op
        for op, newer in enumerate(match.newer)
        if (newer == NONE or match.changes[newer] in ("changed", "rewired"))
        and ops[op].results
        and not symbols.is_constant(ops[op])
    ]
    gone = [op for op in touched if match.newer[op] == NONE]
    named = [op for op in touched if ops[op].name == expected]
    return (named or gone or touched or [NONE])[-1]


def _comparison(stage: StageRecord, before: Snapshot, after: Snapshot) -> Comparison:
    if before is stage.base.snapshot:
        return Comparison(stage, rewrites.as_run(stage, [after]).stages[0])
    return Comparison(*rewrites.as_run(stage, [before, after]).stages)


def _first_firing(sweep: rewrites.Sweep, number: int) -> Iterator[str]:
    """The pattern that this rewrite is the first to need. Alone it may meet another op first."""
    before, after = sweep.after(number - 1), sweep.after(number)
    for pattern in sweep.script.patterns:
        others = [other for other in sweep.script.patterns if other != pattern]
        fewer = sweep._replace(script=sweep.script._replace(patterns=others))
        then = fewer.after(number) if rewrites.same(fewer.after(number - 1), before) else None
        if then and not rewrites.same(then, after):
            yield pattern
