"""Narrow a symptom down to a pass, the part of it that is at fault, and one rewrite."""

from dataclasses import dataclass, replace
from typing import Literal

from irlens.checks import blame
from irlens.model import halving
from irlens.model.document import Code, Document, Sentence
from irlens.model.errors import EngineError, InputError
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.model.table import NONE
from irlens.model.words import listed
from irlens.pipeline import steps
from irlens.record import history, sources
from irlens.record.comparison import Comparison
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.search import (
    behind_checks,
    built_in,
    checkpointing,
    costly_patterns,
    regressions,
    single_rewrite,
    symptoms,
)
from irlens.search.case import Case, Symptom
from irlens.search.run_symptoms import OfARuntime, WrongBatch, WrongRule
from irlens.search.scope import Scope, around, given_arguments, of_maker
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
    op, source = (finding.op, finding.source) if finding else (None, None)
    inputs = (finding and finding.inputs) or ()
    if finding and isinstance(symptom, OfARuntime):
        stage = _stage_of(run, finding)
        case = Case.at(stage, [], inputs)
        return Bisection(symptom.verdict, symptom, case, stage, symptom.runtime, (), op, source)
    is_placed = finding and not (isinstance(symptom, symptoms.RefusedByXla) and not finding.op)
    index = _step_of(run, finding) if finding and is_placed else _first_step(run, symptom)
    if index == 0:
        later = run.steps if finding and finding.kind == Kind.UNRAISED_OP else []
        words, case = "It is already in the input.", Case.at(run.stages[0], later, inputs)
        return Bisection(words, symptom, case, run.stages[0], None, (), op, source)

    step = run.steps[index - 1]
    limits.report(f"Running pass {step.name} alone")
    if isinstance(symptom, symptoms.Hang) and step.name == "patterns":
        endless = symptoms.Endless()
        symptom = endless if endless.seen_in(Case.at(run.stages[index - 1], [step])) else symptom
    # Waiting for a timeout once more would teach nothing, and the rule was already tried alone.
    rule = isinstance(symptom, WrongRule) and op in run.stages[index - 1].counts
    scope = around(run, index, symptom, inputs, trust=rule or isinstance(symptom, symptoms.Hang))
    case = scope.case.with_steps([*scope.head, step, *scope.tail])
    found = Bisection("", symptom, case, scope.stage, step.name, (), op, source)
    if steps.patterns(step.first) and not isinstance(symptom, symptoms.Hang):
        return _narrowed(found, scope)
    if finding and (earlier := of_maker(run, finding, symptom)):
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


def _among_built_in(found: Bisection, scope: Scope) -> Bisection:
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


def _by_named_patterns(found: Bisection, scope: Scope) -> Bisection | None:
    assert found.symptom is not None
    for step in built_in.stand_ins(scope.case.compiler):
        limits.report(f"Trying named patterns in the place of pass {built_in.PASS}")
        named = scope._replace(step=step)
        shows = found.symptom.seen_in(named.with_patterns(steps.patterns(step.first)))
        if shows and (own := _narrowed(found, named)).patterns:
            return own
    return None


def _stage_of(run: Run, finding: Finding) -> StageRecord:
    if finding.stage is None or not 0 <= finding.stage < len(run.stages):
        raise InputError("This finding is not about a stage of this trace.")
    return run.stages[finding.stage]


def _step_of(run: Run, finding: Finding) -> int:
    """The index of the stage that the guilty step makes, or fails to; 0 for the input."""
    stage = _stage_of(run, finding)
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
    whole = Case.at(run.stages[0], run.steps, given_arguments(run))
    ends = [s.index for s in run.stages if s.base is s]
    if run.failed_step:
        ends.append(len(run.stages))

    def shows(position: int) -> bool:
        limits.report(f"Trying the pipeline up to stage {ends[position]}")
        return symptom.seen_in(whole.with_steps(run.steps[: ends[position]])) is not None

    if not symptom.seen_in(whole):
        raise InputError("The test is false for this trace itself, so there is nothing to find.")
    return ends[halving.boundary(shows, -1, len(ends) - 1)]


def _narrowed(found: Bisection, scope: Scope) -> Bisection:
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


def _cycle(found: Bisection, scope: Scope, patterns: list[str]) -> Bisection:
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
    return replace(found, rewrite=single_rewrite.of_cycle(scope.stage, patterns))


def _with_rewrite(found: Bisection, scope: Scope, patterns: list[str]) -> Bisection:
    assert found.symptom is not None
    rewrite, pattern, nearest = single_rewrite.find(scope, patterns, found.symptom)
    names = (pattern,) if pattern else found.patterns
    found = replace(found, rewrite=rewrite, patterns=names, nearest=nearest)
    if rewrite is None or (op := single_rewrite.root(rewrite, found.op)) == NONE:
        return found
    if not isinstance(found.symptom, symptoms.Reported):
        found = replace(found, op=rewrite.old.table.ops[op].name)
    source = sources.source(rewrite.old, op)
    return replace(found, source=str(source)) if source else found
