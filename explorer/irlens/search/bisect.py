"""Narrow a symptom down to a pass, the part of it that is at fault, and one rewrite."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from typing import Literal, NamedTuple

from irlens.checks import blame
from irlens.ir import symbols
from irlens.ir.tensors import Array
from irlens.model import halving
from irlens.model.document import Code, Document, Sentence
from irlens.model.errors import EngineError, InputError
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.model.snapshot import Snapshot
from irlens.model.table import NONE
from irlens.model.words import listed
from irlens.pipeline import steps
from irlens.pipeline.steps import Step
from irlens.record import history, rewrites, sources
from irlens.record.comparison import Comparison
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.search import (
    behind_checks,
    built_in,
    checkpointing,
    costly_patterns,
    regressions,
    symptoms,
)
from irlens.search.case import Case, Symptom
from irlens.search.run_symptoms import INTERPRETER, Differs, WrongBatch, WrongOnXla, WrongRule
from irlens.workers import limits

Part = Literal["pattern", "derivative rule", "batching rule", "checkpointing"]


@dataclass(frozen=True)
class Bisection:
    """What bisecting found."""

    words: str
    symptom: Symptom | None = None
    case: Case | None = None
    """The module before the guilty pass and the least of the pipeline, seen to show it."""
    stage: StageRecord | None = None
    """The stage that holds that module."""
    pass_name: str | None = None
    patterns: tuple[str, ...] = ()
    """The guilty ones. The case may hold more, which prepare the ground."""
    op: str | None = None
    source: str | None = None
    rewrite: Comparison | None = None
    part: Part | None = None
    """What in the pass is at fault, if that is known."""
    behind: Finding | None = None
    """The finding that was followed, if another lies behind the one that was asked about."""
    nearest: Case | None = None
    """The module just before the guilty rewrite, if its pattern alone shows the symptom there."""
    loops: tuple[checkpointing.Loop, ...] = ()
    """Those whose checkpointing is at fault."""

    def document(self, run: Run) -> Document:
        where = sources.labelled(run, self.source)
        rewrite = Code(list(self.rewrite.unified(2))) if self.rewrite else None
        return Document(self.words, [where and Sentence(where, "muted", "Source"), rewrite])


class _Scope(NamedTuple):
    """A module and a pipeline in which one step is varied."""

    stage: StageRecord
    case: Case
    head: list[Step]
    step: Step
    tail: list[Step]

    def with_patterns(self, patterns: Sequence[str]) -> Case:
        step = steps.with_patterns(self.step, patterns)
        return self.case.with_steps([*self.head, step, *self.tail])


def bisect(run: Run, finding: Finding | None, symptom: Symptom | None) -> Bisection:
    run.wait()
    run.compiler.require()
    if finding and behind_checks.may_have_a_rule(run, finding):
        return _behind_a_check(run, finding)
    if symptom is None:
        return Bisection("No pass is guilty of this: it is not a fault of the pipeline.")
    run.require_passes()
    if finding and finding.function:
        run = run.focused_on(finding.function, finding.stage if finding.cause == "primal" else None)
    if isinstance(symptom, regressions.Regression):
        cost = costly_patterns.guilty(run, finding, symptom)
        found = Bisection(cost.words, symptom, cost.case, run.stages[0], None, cost.patterns)
        found = replace(found, op=cost.op, source=cost.source)
        if cost.rule_of:
            return replace(found, pass_name=cost.rule_of, part="derivative rule")
        return replace(found, pass_name="patterns", part="pattern") if cost.patterns else found
    if finding and finding.pass_name == INTERPRETER:
        case = Case.at(run.stages[0], [], finding.inputs or ())
        words = (
            "The interpreter aborts."
            if finding.kind == Kind.CRASH
            else "XLA outvotes the interpreter."
        )
        return Bisection(words, symptom, case, run.stages[0], INTERPRETER)
    is_placed = finding and not (isinstance(symptom, symptoms.RefusedByXla) and not finding.op)
    index = _step_of(run, finding) if finding and is_placed else _first_step(run, symptom)
    op, source = (finding.op, finding.source) if finding else (None, None)
    inputs = (finding and finding.inputs) or ()
    if index == 0 or isinstance(symptom, WrongOnXla):
        stage = run.stages[finding.stage or 0] if finding and index else run.stages[0]
        later = run.steps if finding and finding.kind == Kind.UNRAISED_OP else []
        words = "XLA is at fault, and no pass." if index else "It is already in the input."
        name = "xla" if index else None
        return Bisection(words, symptom, Case.at(stage, later, inputs), stage, name, (), op, source)

    step = run.steps[index - 1]
    limits.report(f"Running pass {step.name} alone")
    if isinstance(symptom, symptoms.Hang) and step.name == "patterns":
        endless = symptoms.Endless()
        symptom = endless if endless.seen_in(Case.at(run.stages[index - 1], [step])) else symptom
    # Waiting for a timeout once more would teach nothing, and the rule was already tried alone.
    rule = isinstance(symptom, WrongRule) and op in run.stages[index - 1].counts
    scope = _scope(run, index, symptom, inputs, trust=rule or isinstance(symptom, symptoms.Hang))
    case = scope.case.with_steps([*scope.head, step, *scope.tail])
    found = Bisection("", symptom, case, scope.stage, step.name, (), op, source)
    if steps.patterns(step.first) and not isinstance(symptom, symptoms.Hang):
        return _narrowed(found, scope)
    if finding and (earlier := _made_by_patterns(run, finding, symptom)):
        narrowed = _narrowed(found, earlier)
        words = f"Pass {step.name} fails on an op that an earlier rewrite made. {narrowed.words}"
        return replace(narrowed, words=words, op=op, source=source)
    if step.name == built_in.PASS:
        return _among_built_in(found, scope)
    is_from_ad = run.before_ad is not None and index > run.before_ad.index
    if finding and is_from_ad and (loops := checkpointing.guilty_loops(run, finding)):
        return _of_checkpointing(found, run, finding, loops)
    if isinstance(symptom, WrongRule | WrongBatch) and op and op != "enzyme.batch":
        part: Part = "batching rule" if isinstance(symptom, WrongBatch) else "derivative rule"
        words = f"The {part} of {op} is wrong. No pattern is guilty."
        return replace(found, words=words, part=part)
    return replace(found, words=f"{_pass_at_fault(found)} No pattern is guilty.")


def _pass_at_fault(found: Bisection) -> str:
    return f"Pass {found.pass_name} is at fault{f', on {found.op}' if found.op else ''}."


def _behind_a_check(run: Run, finding: Finding) -> Bisection:
    focused = run.focused_on(finding.function) if finding.function else run
    if (rule := behind_checks.wrong_rule(focused, finding)) is None:
        return Bisection(
            "The check fails already in the input, and no batching or derivative rule that it "
            "depends on was found to be wrong."
        )
    rule = replace(rule, function=finding.function)
    found = bisect(run, rule, symptoms.of(rule, run))
    words = f"The check reads a result of pass {rule.pass_name}. {found.words}"
    return replace(found, words=words, behind=rule)


def _of_checkpointing(
    found: Bisection, run: Run, finding: Finding, loops: list[checkpointing.Loop]
) -> Bisection:
    first = run.stages[0]
    each = (f'{blame.subject(first, op)} with setting "{setting.name}"' for op, _, setting in loops)
    then = "the pipeline compiles" if finding.inputs is None else "the derivative is right"
    words = f"The checkpointing of {listed(list(each))} is at fault. Without it, {then}."
    op, source = first.table.ops[loops[0].op].name, loops[0].line
    return replace(
        found, words=words, op=op, source=source, part="checkpointing", loops=tuple(loops)
    )


def _among_built_in(found: Bisection, scope: _Scope) -> Bisection:
    """The case keeps the real pass. Named patterns in its place only give the name."""
    real, symptom = found.case, found.symptom and built_in.by_name(found.symptom)
    assert real is not None
    lead = f"{_pass_at_fault(found)} It has a fixed list of patterns"
    if symptom is None:
        return replace(found, words=f"{lead}, so none was tried alone.")
    try:
        own = _by_named_patterns(replace(found, symptom=symptom), scope)
        if own and own.case and built_in.fail_alike(symptom, real, own.case):
            words = (
                f"{own.words} That is inferred, since pass {built_in.PASS} has a fixed list: "
                f"running {'it' if len(own.patterns) == 1 else 'them'} by name in the place of "
                f"the pass gives the same {'wrong value' if symptom.needs_inputs else 'failure'}."
            )
            return replace(own, words=words, symptom=found.symptom, case=real, nearest=None)
        if own is None and isinstance(symptom, symptoms.Reported) and real.run().final is None:
            own = _by_named_patterns(replace(found, symptom=symptoms.Fails()), scope)
    except EngineError as error:  # the pass is known all the same
        return replace(found, words=f"{lead}, and named ones could not be tried. {error}")
    words = f"{lead}, and no named one was seen to do the same in its place."
    if own:
        words += f" Run by name, {' with '.join(own.patterns)} goes wrong here in another way."
    return replace(found, words=words)


def _by_named_patterns(found: Bisection, scope: _Scope) -> Bisection | None:
    assert found.symptom is not None
    for step in built_in.stand_ins(scope.case.compiler):
        limits.report(f"Trying named patterns in the place of pass {built_in.PASS}")
        named = scope._replace(step=step)
        shows = found.symptom.seen_in(named.with_patterns(steps.patterns(step.first)))
        if shows and (own := _narrowed(found, named)).patterns:
            return own
    return None


def _step_of(run: Run, finding: Finding) -> int:
    """The index of the stage that the guilty step makes, or fails to; 0 for the input."""
    if finding.stage is None or not 0 <= finding.stage < len(run.stages):
        raise InputError("This finding is not about a stage of this trace.")
    stage = run.stages[finding.stage]
    is_left_over = finding.kind in (Kind.UNRAISED_OP, Kind.NOT_COMPILABLE)
    if (is_left_over or not finding.pass_name) and (op := blame.op_of(stage, finding)) > 0:
        return history.maker(stage, op).index
    if finding.pass_name is None:
        return 0
    is_last = stage is run.stages[-1]
    if finding.severity == "error" and finding.inputs is None and run.failed_step and is_last:
        return len(run.stages)
    ahead = range(stage.index + 1, len(run.steps) + 1)
    named = [n for n in ahead if run.steps[n - 1].name == finding.pass_name]
    if finding.inputs is not None:
        named = [s.index for s in stage.chain() if s.name == finding.pass_name] + named
    return named[0] if named else max(stage.index, 1)


def _first_step(run: Run, symptom: Symptom) -> int:
    whole = Case.at(run.stages[0], run.steps, _given(run))
    ends = [s.index for s in run.stages if s.base is s]
    if run.failed_step:
        ends.append(len(run.stages))

    def shows(position: int) -> bool:
        limits.report(f"Trying the pipeline up to stage {ends[position]}")
        return symptom.seen_in(whole.with_steps(run.steps[: ends[position]])) is not None

    if not symptom.seen_in(whole):
        raise InputError("The test is false for this trace itself, so there is nothing to find.")
    return ends[halving.boundary(shows, -1, len(ends) - 1)]


def _given(run: Run) -> list[Array]:
    given = run.program.arguments
    return [] if any(array is None for array in given) else list(given)


def _scope(run: Run, index: int, symptom: Symptom, inputs: Sequence[Array], trust: bool) -> _Scope:
    """The least of the pipeline around a step in which the symptom still shows."""
    step, head, rest = run.steps[index - 1], run.steps[: index - 1], run.steps[index:]
    tails = [[], rest]
    if isinstance(symptom, Differs):
        tails = [[later for later in rest if later.is_wrap], rest]
    elif isinstance(symptom, WrongRule):
        tails = [rest] if step.is_wrap else tails
    elif isinstance(symptom, symptoms.Reported) and symptom.kind == Kind.UNRAISED_OP:
        tails = [rest]
    starts = [(run.stages[index - 1], head[:0]), (run.stages[0], head), (run.stages[0], head[:0])]
    for stage, before in starts:
        case = Case.at(stage, [], inputs or _given(run))
        for tail in tails:
            if trust or symptom.roughly().seen_in(case.with_steps([*before, step, *tail])):
                return _Scope(stage, case, before, step, tail)
    raise EngineError(f"The fault did not show again when pass {step.name} was run once more.")


def _made_by_patterns(run: Run, finding: Finding, symptom: Symptom) -> _Scope | None:
    """The pattern step that made the op at fault, if all goes well without its patterns."""
    last = run.stages[-1]
    if run.failed_step is None or (op := blame.op_of(last, finding)) <= 0:
        return None
    maker = history.maker(last, op)
    if maker.step is None or maker.previous is None or not steps.patterns(maker.step.first):
        return None
    tail = [step for step in run.steps[maker.index : len(run.stages)] if step.name != "patterns"]
    scope = _Scope(maker.previous, Case.at(maker.previous, []), [], maker.step, tail)
    all_patterns = scope.with_patterns(steps.patterns(maker.step.first))
    return scope if scope.with_patterns([]).run().final and symptom.seen_in(all_patterns) else None


def _narrowed(found: Bisection, scope: _Scope) -> Bisection:
    symptom, candidates = found.symptom, steps.patterns(scope.step.first)
    assert symptom is not None

    def search(test: Symptom) -> list[str]:
        def shows(some: list[str]) -> bool:
            limits.report(f"Trying {len(some)} of {len(candidates)} patterns")
            return test.seen_in(scope.with_patterns(some)) is not None

        return halving.needed(candidates, shows)

    patterns = search(symptom.roughly())
    if symptom.roughly() != symptom and not symptom.seen_in(scope.with_patterns(patterns)):
        patterns = search(symptom)
    names = tuple(dict.fromkeys(map(steps.pattern_name, patterns)))
    found = replace(found, case=scope.with_patterns(patterns), patterns=names)
    if not patterns:
        return replace(found, words="No pattern is guilty: the step's own folding does it.")
    found = replace(found, part="pattern")
    if isinstance(symptom, symptoms.Endless):
        return _cycle(found, scope, patterns)

    limits.report("Looking for the single rewrite")
    if not scope.head:
        found = _with_rewrite(found, scope, patterns)
    helpers = [name for name in names if name not in found.patterns]
    words = f"Pattern {' with '.join(found.patterns)} is at fault"
    words += f", on {found.op}." if found.op else "."
    words += f" It needs {', '.join(helpers)} to run first." if helpers else ""
    return replace(found, words=words)


def _cycle(found: Bisection, scope: _Scope, patterns: list[str]) -> Bisection:
    assert found.case is not None
    limits.report("Checking that the real pass does not end either")
    seconds = min(found.case.seconds, 2 + scope.stage.op_count / 300)
    if not symptoms.Hang("patterns", seconds).seen_in(found.case):
        words = "The patterns take many rewrites, but no few of them go on for ever."
        hang = symptoms.Hang("patterns", found.case.seconds)
        whole = scope.with_patterns(steps.patterns(scope.step.first))
        return replace(found, words=words, patterns=(), part=None, symptom=hang, case=whole)
    *others, last = found.patterns
    who = f"Patterns {', '.join(others)} and {last} undo each other"
    found = replace(found, words=f"{who}." if others else f"Pattern {last} never comes to an end.")
    for sweep in rewrites.sweeps(scope.stage, patterns):
        # A cycle shows within a sweep that never ends, or as a sweep that ends where it began.
        start = sweep.after(0)
        closed = start and sweep.end and start.fingerprint == sweep.end.fingerprint
        number = 1 if closed else sweep.script.rewrites
        before, after = sweep.after(number - 1), sweep.after(number)
        if before and after and before.fingerprint != after.fingerprint:
            return replace(found, rewrite=_rewrite(scope.stage, before, after))
    return found


def _rewrite(stage: StageRecord, before: Snapshot, after: Snapshot) -> Comparison:
    if before is stage.base.snapshot:
        return Comparison(stage, rewrites.as_run(stage, [after]).stages[0])
    return Comparison(*rewrites.as_run(stage, [before, after]).stages)


def _with_rewrite(found: Bisection, scope: _Scope, patterns: list[str]) -> Bisection:
    symptom = found.symptom
    assert symptom is not None and found.case is not None
    test = symptom.roughly()
    if isinstance(symptom, symptoms.Reported) and not scope.tail and not found.case.run().final:
        test = symptoms.Fails()  # its words may come long after the rewrite that broke the module
    base = replace(scope.case, baseline=scope.case.program.text)
    base = base.with_steps([Step("patterns", rewrites.SCRIPTED), *scope.tail])

    def shows(text: str) -> bool:
        return test.seen_in(base.with_text(text)) is not None

    sweeps = rewrites.sweeps(scope.stage, patterns)
    sweep = next((s for s in sweeps if shows(s.text(s.script.rewrites))), None)
    if sweep is None:
        return found
    high = 1
    while high < sweep.script.rewrites and not shows(sweep.text(high)):
        high = min(4 * high, sweep.script.rewrites)
    number = halving.boundary(lambda n: shows(sweep.text(n)), high // 4, high)

    before, after = sweep.after(number - 1), sweep.after(number)
    if before is None:
        return found
    fresh = before is scope.stage.base.snapshot
    start = scope.stage if fresh else rewrites.as_run(scope.stage, [before]).stages[0]
    alone = (p for p in patterns if shows(rewrites.Script([p], sweep.script.rewrites).into(start)))
    if len(patterns) > 1 and (guilty := next(chain(alone, _first_firing(sweep, number)), None)):
        step = steps.with_patterns(scope.step, [guilty])
        nearest = Case.at(start, [step, *scope.tail], scope.case.inputs)
        with suppress(EngineError):  # reducing can do without it
            found = replace(found, nearest=symptom.seen_in(nearest))
        found = replace(found, patterns=(steps.pattern_name(guilty),))
    if after is None:
        return found
    rewrite = _rewrite(scope.stage, before, after)
    if (op := _rewritten(rewrite, found.op)) == NONE:
        return replace(found, rewrite=rewrite)
    source = sources.source(rewrite.old, op)
    name = found.op if isinstance(symptom, symptoms.Reported) else rewrite.old.table.ops[op].name
    return replace(found, rewrite=rewrite, op=name, source=str(source) if source else found.source)


def _first_firing(sweep: rewrites.Sweep, number: int) -> Iterator[str]:
    """The pattern that this rewrite is the first to need. Alone it may meet another op first."""
    before, after = sweep.after(number - 1), sweep.after(number)
    for pattern in sweep.script.patterns:
        others = [other for other in sweep.script.patterns if other != pattern]
        fewer = sweep._replace(script=sweep.script._replace(patterns=others))
        then = fewer.after(number) if rewrites.same(fewer.after(number - 1), before) else None
        if then and not rewrites.same(then, after):
            yield pattern


def _rewritten(rewrite: Comparison, expected: str | None) -> int:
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
