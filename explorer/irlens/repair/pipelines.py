"""Remedies that leave the function as it is: other passes, other patterns, or an option of AD."""

from collections.abc import Iterator
from functools import partial

from irlens.checks import blame
from irlens.checks.compile import nested_ad
from irlens.enzyme import ad_ops, lowerings
from irlens.ir.draft import Draft
from irlens.model.errors import EngineError, InputError
from irlens.model.finding import Finding
from irlens.pipeline import steps, tree
from irlens.pipeline.steps import Step
from irlens.pipeline.tree import Pass, Pipeline
from irlens.record import history
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.repair.remedy import Remedy
from irlens.search import bisect, symptoms

_NEEDED = (*steps.AD_PASSES, "enzyme-batch", "patterns", "xla")
_WRONG_RESULTS = ("wrong-value", "wrong-gradient", "timeout")
_OPTIMISES_LESS = "It only leaves an optimisation out."
_SHORT_SECONDS = 10
"""Finding the patterns that never end means waiting for the time limit a dozen times."""


def remedies(run: Run, fault: Finding) -> Iterator[Remedy]:
    is_left_over = fault.kind in ("unraised-op", "not-compilable")
    if is_left_over and (passes := lowerings.needed({fault.op or ""})):
        more = steps.split(tree.parse(passes))
        what = f"append {', '.join(step.name for step in more)}"
        price = "It only lowers an op that was left."
        yield Remedy("pipeline", what, fault.source, price, edit_steps=lambda old: old + more)
    if run.failed_step and run.failed_step.is_ad and nested_ad.inner_calls(run.stages[-1]):
        yield from _postpasses(fault)
    if fault.kind == "timeout" and fault.pass_name == "patterns" and run.seconds > _SHORT_SECONDS:
        yield _without_later_patterns(len(run.stages) - 1)
    if _may_be_a_passes_fault(run, fault):
        yield from _leaving_out(run, fault)


def _without_later_patterns(first: int) -> Remedy:
    def edit(old: list[Step]) -> list[Step]:
        return [step for at, step in enumerate(old) if at < first or step.name != "patterns"]

    what = f"leave out the pattern steps from step {first + 1} on"
    return Remedy("pipeline", what, None, "It only leaves optimisations out.", edit_steps=edit)


def _may_be_a_passes_fault(run: Run, fault: Finding) -> bool:
    """Bisecting takes time, and an op of the user's own that has no rule needs none."""
    if fault.kind != "missing-derivative" or fault.stage is None:
        return True
    stage = run.stages[fault.stage]
    op = blame.op_of(stage, fault)
    return op > 0 and history.maker(stage, op).name == "patterns"


def _leaving_out(run: Run, fault: Finding) -> Iterator[Remedy]:
    try:
        verdict = bisect.bisect(run, fault, symptoms.of(fault, run))
        patterns, guilty, source = verdict.patterns, verdict.pass_name, verdict.source
    except (EngineError, InputError):  # the finding itself still names a pass to try
        patterns, guilty, source = (), fault.pass_name, fault.source
    for name in patterns:
        yield Remedy(
            "pipeline",
            f"leave out the pattern {name}",
            source or fault.source,
            _OPTIMISES_LESS,
            edit_steps=partial(steps.without_patterns, [name]),
            is_proven=fault.kind in _WRONG_RESULTS,
        )
    if guilty and guilty not in _NEEDED:
        yield Remedy(
            "pipeline",
            f"leave out the pass {guilty}",
            source or fault.source,
            _OPTIMISES_LESS,
            edit_steps=lambda old: [step for step in old if step.name != guilty],
        )


def _with_option(name: str, option: str, value: str, old: list[Step]) -> list[Step]:
    def edit(one: Pass) -> Pipeline:
        own = one.option(option) if option == "postpasses" else None
        whole = f"{own},{value}" if own else value
        return (one.with_option(option, whole) if one.name == name else one,)

    return [Step(step.name, tree.rewrite(step.pipeline, edit)) for step in old]


def _postpasses(fault: Finding) -> Iterator[Remedy]:
    for passes in lowerings.POSTPASSES_FOR_NESTING:
        yield Remedy(
            "option",
            f"add {passes} to the postpasses of pass enzyme",
            fault.source,
            "It only cleans up the inner derivative.",
            edit_steps=partial(_with_option, "enzyme", "postpasses", passes),
        )


def strong_zero(run: Run, fault: Finding) -> Iterator[Remedy]:
    def edit(_: StageRecord, draft: Draft) -> None:
        for op in draft.module.walk():
            if op.name.startswith(tuple(ad_ops.MODES)):
                op.set(strong_zero="true")

    if run.after_ad:
        yield Remedy(
            "option",
            "set strong_zero, so that 0 * inf is 0 in the derivative",
            fault.source,
            "It adds a test to each product of the derivative.",
            edit_module=edit,
            edit_steps=partial(_with_option, "enzyme-wrap", "strongZero", "true"),
        )
