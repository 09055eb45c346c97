"""The passes and patterns that would change a stage, each tried on its own."""

import operator
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, NamedTuple

from irlens.execute.runnable import parsed
from irlens.model import halving
from irlens.model.snapshot import Snapshot
from irlens.model.table import NONE
from irlens.pipeline import steps, tree
from irlens.record import rewrites, scripts
from irlens.record.lazy import lazy
from irlens.record.stage import StageRecord
from irlens.surveys.experiment import catalogue
from irlens.workers import limits, parallel

_MARK = "irlens.applies."
_ANY = "!transform.any_op"
_BEGIN = f"""\
transform.named_sequence @__transform_main(%root: {_ANY}) {{
%f0 = "transform.structured.match"(%root) <{{ops = ["func.func"]}}> : ({_ANY}) -> {_ANY}
"transform.apply_patterns"(%f0) ({{^bb0:}}) : ({_ANY}) -> ()"""
# With one sweep allowed, a pattern that rewrites anything fails to converge. `alternatives` then
# undoes the rewrite, and goes on to the second region, which leaves a mark.
_PROBE = f"""\
%fNEXT = transform.alternatives %fTHIS : {_ANY} -> {_ANY} {{
^bb0(%t: {_ANY}):
"transform.apply_patterns"(%t) <{{max_iterations = 1 : i64, max_num_rewrites = 1 : i64}}> ({{
PATTERN
}}) : ({_ANY}) -> ()
transform.yield %t : {_ANY}
}}, {{
^bb0(%t: {_ANY}):
transform.annotate %t "{_MARK}THIS" : {_ANY}
transform.yield %t : {_ANY}
}}"""


class Effect(NamedTuple):
    name: str
    kind: Literal["pass", "pattern"]
    after: StageRecord


class Survey(NamedTuple):
    effects: list[Effect]
    """Those that remove most ops come first."""
    failed: list[str]
    """Those that fail on the stage, crash, or do not end."""
    tried: int


def of(stage: StageRecord) -> Survey:
    return parsed(stage).remember(_survey)


def touches(effect: Effect, op: int) -> bool:
    """Whether it removes or changes the op itself, and not only what the op reads."""
    found = effect.after.match
    return found.newer[op] == NONE or found.changes[found.newer[op]] in ("changed", "moved")


def _survey(stage: StageRecord) -> Survey:
    stage.run.compiler.require()
    limits.report("Trying each pass and pattern")
    trials, passes = _Trials(stage), catalogue.passes(stage.run)
    patterns = list(catalogue.patterns(stage.run).values())
    halves = parallel.each(trials.matching, [patterns[::2], patterns[1::2]], local=True)
    work: list[Callable[[], object]] = [
        *(partial(trials.pass_, name, step) for name, step in passes.items()),
        *(partial(trials.pattern, one) for half in halves for one in half),
    ]
    parallel.each(operator.call, work, local=True)
    effects = sorted(trials.effects, key=lambda effect: (effect.after.op_count, effect.name))
    return Survey(effects, sorted(trials.failed), len(passes) + len(patterns))


class _Trials:
    def __init__(self, stage: StageRecord) -> None:
        self._stage, self._compiler = stage, stage.run.compiler
        self._text = stage.draft().text(stage.locate)
        self._seconds = min(stage.run.seconds, 20 + stage.op_count / 100)
        self.effects: list[Effect] = []
        self.failed: list[str] = []

    def add(self, name: str, kind: Literal["pass", "pattern"], result: Snapshot) -> None:
        if not rewrites.same(result, self._stage.snapshot):
            after = rewrites.as_run(self._stage, [result], [name]).stages[0]
            self.effects.append(Effect(name, kind, after))

    def pass_(self, name: str, step: steps.Step) -> None:
        """Adds its effect. Passes are not tried together, since one may undo what another does."""
        if result := self._after(step.pipeline):
            self.add(name, "pass", result)
        else:
            self.failed.append(name)

    def matching(self, patterns: Sequence[str]) -> list[str]:
        """Those that match somewhere, once all is folded, or that fail. One run tries them all."""
        found: list[str] = []
        return halving.failing(patterns, partial(self._probe, found)) + found

    def _probe(self, found: list[str], patterns: list[str]) -> bool:
        probes = (
            _PROBE.replace("NEXT", str(at + 1)).replace("THIS", str(at)).replace("PATTERN", op)
            for at, op in enumerate(scripts.ops_for(patterns, self._compiler))
        )
        text = scripts.with_script(self._stage, "\n".join([_BEGIN, *probes, "transform.yield\n}"]))
        outcome = self._compiler.run(
            text, scripts.SCRIPTED, seconds=self._seconds, want_text=True, short_text=True
        )
        outcome.raise_if_killed()
        if outcome.status == "ok":
            found += (patterns[int(at)] for at in set(re.findall(rf"{_MARK}(\d+)", outcome.text)))
        return outcome.status == "ok"

    def pattern(self, pattern: str) -> None:
        """Adds its effect, if that is more than folding alone does."""
        name, result = steps.pattern_name(pattern), self._after_pattern(pattern)
        if result is None:
            self.failed.append(name)
        elif not rewrites.same(result, self._folded):
            self.add(name, "pattern", result)

    @lazy
    def _folded(self) -> Snapshot | None:
        return self._after_pattern("")

    def _after_pattern(self, pattern: str) -> Snapshot | None:
        return self._after(tree.parse(steps.pattern_run([pattern])))

    def _after(self, pipeline: tree.Pipeline) -> Snapshot | None:
        text = self._stage.whole(self._text)
        outcome, captured = self._compiler.capture(text, pipeline, self._seconds)
        outcome.raise_if_killed()
        self._stage.run.literals.update(captured.literals if captured else {})
        return captured.snapshot if captured else None
